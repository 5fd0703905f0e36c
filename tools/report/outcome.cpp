// Outputs are spliced into the JSON as text, since the library would round wide integers.
#include "tools/report/outcome.h"

#include "runtime/session/protocols.h"
#include "runtime/support/units.h"
#include "tools/report/inspection.h"
#include "tools/report/phases.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace wavegate::report {
namespace {

using Json = nlohmann::ordered_json;

Json jsonOf(const session::Figures &figures, bool isPrepared) {
  const protocol::RunStats &run = figures.run;
  const transport::Traffic all = figures.meet.bytes + figures.compile.bytes + run.total().bytes;
  Json json{{"device", run.device},
            {"streams", run.streams},
            {"bytes_sent", all.sent},
            {"bytes_received", all.received},
            {"slots", run.work.slots},
            {"slices", run.work.slices},
            {"and_gates", run.work.andGates},
            {"table_bytes", run.work.gateBytes},
            {"label_memory_bytes", run.labelBytes},
            {"peak_memory_bytes", bytesOrNull(figures.peakMemoryBytes)}};
  NamedPhases phases = {{"read", figures.read},       {"meet", figures.meet},
                        {"compile", figures.compile}, {"setup", run.setup},
                        {"tables", run.tables},       {"outputs", run.outputs}};
  if (isPrepared) {
    json["tables_in_gpu_memory"] = run.tablesWereHeld;
    phases.insert(phases.end(), {{"load", run.load}, {"online", run.online()}});
  }
  addPhases(phases, json);
  json["seconds"].update({{"release", rounded(figures.releaseSeconds)},
                          {"choose", rounded(figures.chooseSeconds)},
                          {"engine_start", rounded(run.parts.engineStart)},
                          {"input_labels", rounded(run.parts.inputs)},
                          {"waiting_for_link", rounded(run.parts.waitingForLink)},
                          {"waiting_for_engine", rounded(run.parts.waitingForEngine)}});
  json["busy_seconds"] = {{"garbler", rounded(run.busy.garbler)},
                          {"link", rounded(run.busy.link)},
                          {"evaluator", rounded(run.busy.evaluator)}};
  return json;
}

/// One name if the parties that had gates to run agree, or else ALICE,BOB.
std::string deviceOf(const session::Outcome &outcome) {
  std::vector<std::string_view> devices;
  for (const plan::Party party : plan::kParties)
    if (const auto &figures = outcome.figures[party];
        figures && figures->run.device != "none" &&
        (devices.empty() || devices[0] != figures->run.device))
      devices.push_back(figures->run.device);
  if (devices.empty())
    return outcome.figures.alice || outcome.figures.bob ? "none" : "clear";
  return fmt::format("{}", fmt::join(devices, ","));
}

Json statsOf(const session::Outcome &outcome, const session::Request &request, double seconds) {
  const session::Totals &totals = outcome.totals;
  Json json{{"device", deviceOf(outcome)},
            {"and_gates", totals.cost.andGates},
            {"table_bytes", totals.cost.gateBytes},
            {"seconds", rounded(seconds)}};
  if (!totals.protocol.empty())
    json.update({{"security", session::kSecurityNames[totals.isActive]},
                 {"protocol", totals.protocol},
                 {"shallow", totals.goal == plan::Goal::Depth}});
  if (!totals.protocol.empty() && !request.prepare && !request.prepared)
    json["rounds"] = totals.cost.rounds;
  if (totals.link) {
    json["link"] = report::jsonOf(*totals.link);
    json["link"]["probed"] = totals.wasProbed;
  }
  if (totals.forecastSeconds)
    json["forecast_seconds"] = rounded(*totals.forecastSeconds);
  if (request.isBatch)
    json["pairs"] = totals.pairs;
  if (request.isBatch && !request.prepare)
    json.update({{"records", {{"alice", totals.records.alice}, {"bob", totals.records.bob}}},
                 {"pairs_done_before", totals.pairsDoneBefore},
                 {"plans", totals.plans}});
  else
    json["sizes"] = outcome.sizes;
  for (const plan::Party party : plan::kParties) {
    if (const auto &figures = outcome.figures[party]) {
      json["waited_most"] = figures->run.busy.most();
      json[plan::keyOf(party)] = jsonOf(*figures, request.prepared.has_value());
    }
  }
  return json;
}

std::string nested(std::span<const values::Value> values, std::span<const plan::Interval> bounds) {
  if (bounds.empty())
    return values::formatJson(values[0]);
  std::vector<std::string> parts(values.empty() ? 0 : bounds[0].count());
  for (size_t i = 0; i < parts.size(); ++i) {
    const size_t each = values.size() / parts.size();
    parts[i] = nested(values.subspan(i * each, each), bounds.subspan(1));
  }
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

/// On shares nobody garbles or evaluates, so a role is told by the party that has it.
std::string describeBusiest(std::string_view busiest, std::string_view protocol,
                            const session::Request &request) {
  if (busiest == "link" || protocol != "shared")
    return fmt::format("the {}", busiest);
  const plan::Party garbler = request.garbler.value_or(plan::Party::Alice);
  return std::string(plan::nameOf(busiest == "garbler" ? garbler : otherParty(garbler)));
}

std::string describeLearners(const plan::Plan &plan) {
  std::vector<std::string> clauses;
  for (const plan::Party party : plan::kParties) {
    std::vector<std::string> names;
    for (const plan::Field &field : plan::fieldsOf(plan.outputs, party))
      names.push_back("output." + field.name);
    clauses.push_back(
        fmt::format("{} learns {}", plan::nameOf(party),
                    names.empty() ? "no output" : fmt::format("{}", fmt::join(names, ", "))));
  }
  return fmt::format("{}", fmt::join(clauses, "; "));
}

} // namespace

std::string formatJson(const session::Outcome &outcome, const session::Request &request,
                       double seconds, std::span<const compiler::GridValues> grids) {
  std::vector<std::string> wires;
  for (const compiler::GridValues &grid : grids)
    wires.push_back(fmt::format(R"({{"wire": "{}", "values": {}}})", grid.name,
                                nested(grid.values, grid.bounds)));
  std::string json = "{";
  if (!request.isBatch || request.prepare) {
    json += R"("outputs": {)";
    for (const session::Result &result : outcome.results) {
      for (const plan::Party party : plan::kParties) {
        if (const auto &output = result.outputs[party]) {
          json += fmt::format(R"({}"{}": )", json.back() == '{' ? "" : ", ", plan::keyOf(party));
          values::appendJson(*output, json);
        }
      }
    }
    json += "}, ";
  }
  if (!wires.empty())
    json += fmt::format(R"("grids": [{}], )", fmt::join(wires, ", "));
  return std::move(json) + R"("stats": )" + statsOf(outcome, request, seconds).dump() + '}';
}

std::string summarise(const session::Outcome &outcome, const session::Request &request) {
  const auto &figures = outcome.figures.bob ? outcome.figures.bob : outcome.figures.alice;
  if (!figures)
    return "";
  const protocol::RunStats &run = figures->run;
  const std::string_view protocol = outcome.totals.protocol;
  NamedPhases phases = {{"meet", figures->meet}, {"compile", figures->compile}};
  if (request.prepared)
    phases.insert(phases.end(), {{"load", run.load}, {"online", run.online()}});
  else
    phases.insert(phases.end(), {{"setup", run.setup},
                                 {protocol == "garbled" ? "tables" : "gates", run.tables},
                                 {request.prepare ? "store" : "outputs", run.outputs}});
  return fmt::format("{}; waited most for {}\n", describePhases(phases),
                     describeBusiest(run.busy.most(), protocol, request));
}

std::string formatTable(const compiler::GridValues &grid) {
  const plan::Interval across = grid.bounds.back();
  std::vector<std::vector<std::string>> rows = {grid.indices};
  const size_t labels = grid.indices.size();
  for (int64_t index = across.low; index <= across.high; ++index)
    rows[0].push_back(std::to_string(index));
  for (size_t first = 0; first < grid.values.size(); first += across.count()) {
    std::vector<std::string> &row = rows.emplace_back(labels);
    for (size_t i = labels - 1, rest = first / across.count(); i-- > 0;
         rest /= grid.bounds[i].count())
      row[i] =
          std::to_string(grid.bounds[i].low + static_cast<int64_t>(rest % grid.bounds[i].count()));
    for (const values::Value &value : std::span(grid.values).subspan(first, across.count()))
      row.push_back(values::formatJson(value));
  }
  std::vector<size_t> widths(rows[0].size());
  for (const std::vector<std::string> &row : rows)
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  std::string text = grid.name + '\n';
  for (const std::vector<std::string> &row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      text += fmt::format("{:>{}}", row[i], widths[i] + 2);
    text += '\n';
  }
  return text + '\n';
}

std::string describe(const session::Disclosure &disclosure) {
  std::vector<std::string> ranges;
  ranges.reserve(disclosure.sizes.size());
  for (const auto &[name, range] : disclosure.sizes)
    ranges.push_back(range.low == range.high
                         ? fmt::format("{}={}", name, range.low)
                         : fmt::format("{} from {} to {}", name, range.low, range.high));
  const std::string sizes = ranges.empty() ? "" : fmt::format(" ({})", fmt::join(ranges, ", "));
  const std::string_view security = session::kSecurityNames[disclosure.isActive];
  if (!disclosure.records)
    return fmt::format("public: the program and its sizes{}; {}; security: {}", sizes,
                       describeLearners(*disclosure.plan), security);
  return fmt::format("public: the program, the number of records (Alice {}, Bob {}) and the sizes "
                     "of each{}{}; security: {}",
                     disclosure.records->alice, disclosure.records->bob, sizes,
                     disclosure.plan == nullptr
                         ? ""
                         : (disclosure.isForEachPair ? "; for each pair, " : "; ") +
                               describeLearners(*disclosure.plan),
                     security);
}

std::string describe(const session::Totals &totals) {
  if (totals.protocol.empty() || (totals.protocol == "garbled" && !totals.wasProbed))
    return "";
  return fmt::format("protocol: {}, with {} in {} rounds{}{}{}{}", nameOf(totals),
                     formatQuantity(totals.cost.bytes(), "B"), totals.cost.rounds,
                     totals.protocol == "mixed" ? "; garbler: " + garblersOf(totals) : "",
                     totals.link ? "; link: " : "", totals.wasProbed ? "at least " : "",
                     totals.link ? totals.link->format() : "");
}

std::string formatJson(std::span<const Diagnostic> diagnostics) {
  const auto isRemark = [](const Diagnostic &each) {
    return each.severity >= Diagnostic::Severity::Note;
  };
  Json list = Json::array();
  for (auto next = std::ranges::find_if_not(diagnostics, isRemark); next != diagnostics.end();) {
    const auto head = std::exchange(next, std::find_if_not(next + 1, diagnostics.end(), isRemark));
    const std::string text = formatDiagnostics({head, next});
    const auto ofPlace = [&](const auto &value) {
      return head->file.empty() ? Json() : Json(value);
    };
    list.push_back({{"severity", keyOf(head->severity)},
                    {"message", head->message},
                    {"file", ofPlace(head->file)},
                    {"line", ofPlace(head->line)},
                    {"column", ofPlace(head->column)},
                    {"text", text.substr(0, text.size() - 1)}});
  }
  return list.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace wavegate::report
