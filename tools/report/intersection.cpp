#include "tools/report/intersection.h"

#include "tools/report/phases.h"

namespace wavegate::report {
namespace {

NamedPhases phasesOf(const session::SetFigures &figures) {
  return {{"read", figures.read},
          {"meet", figures.meet},
          {"device_start", figures.startDevice},
          {"intersect", figures.intersect}};
}

void appendResult(const session::SharedItems &shared, sets::Reveal reveal, std::string &json) {
  if (reveal == sets::Reveal::Count) {
    json += std::to_string(shared.count);
    return;
  }
  json += '[';
  for (const std::string_view &text : shared.texts) {
    json += &text == shared.texts.data() ? "" : ",";
    // The library takes half a microsecond for each text, and nearly none needs an escape.
    if (std::ranges::any_of(text, [](uint8_t c) { return c < ' ' || c == '"' || c == '\\'; }))
      json += nlohmann::json(text).dump();
    else
      json.append("\"").append(text) += '"';
  }
  json += ']';
}

nlohmann::ordered_json statsOf(const session::SetOutcome &outcome, double seconds) {
  const sets::Deal &deal = outcome.deal;
  nlohmann::ordered_json stats{{"device", ""},
                               {"seconds", rounded(seconds)},
                               {"security", "semi-honest"},
                               {"sizes", {{"alice", deal.sizes.alice}, {"bob", deal.sizes.bob}}},
                               {"receiver", plan::keyOf(deal.receiver)}};
  std::string devices;
  for (const plan::Party party : plan::kParties) {
    const std::optional<session::SetFigures> &figures = outcome.figures[party];
    if (!figures)
      continue;
    if (devices != figures->device)
      devices += fmt::format("{}{}", devices.empty() ? "" : ",", figures->device);
    const transport::Traffic all = figures->meet.bytes + figures->intersect.bytes;
    addPhases(
        phasesOf(*figures),
        stats[plan::keyOf(party)] = {{"device", figures->device},
                                     {"streams", deal.connections},
                                     {"bytes_sent", all.sent},
                                     {"bytes_received", all.received},
                                     {"multiplications", deal.multiplicationsOf(party)},
                                     {"peak_memory_bytes", bytesOrNull(figures->peakMemoryBytes)}});
  }
  stats["device"] = devices;
  return stats;
}

} // namespace

std::string formatJson(const session::SetOutcome &outcome, double seconds) {
  std::string json = R"({"outputs": {)";
  auto headers = nlohmann::ordered_json::object();
  for (const plan::Party party : plan::kParties) {
    if (const std::optional<session::SharedItems> &shared = outcome.results[party]) {
      json += fmt::format(R"({}"{}": )", json.back() == '{' ? "" : ", ", plan::keyOf(party));
      appendResult(*shared, outcome.deal.reveal, json);
      if (shared->header)
        headers[plan::keyOf(party)] = *shared->header;
    }
  }
  json += "}, ";
  if (outcome.deal.reveal == sets::Reveal::Rows)
    json += fmt::format(R"("headers": {}, )", headers.dump());
  return std::move(json) + R"("stats": )" + statsOf(outcome, seconds).dump() + '}';
}

std::string formatText(const session::SetOutcome &outcome) {
  const sets::Deal &deal = outcome.deal;
  std::string text;
  if (outcome.figures.alice && outcome.figures.bob) {
    for (const plan::Party party : plan::kParties) {
      text += fmt::format("{}: ", plan::keyOf(party));
      if (const std::optional<session::SharedItems> &shared = outcome.results[party])
        appendResult(*shared, deal.reveal, text);
      text += deal.learns[party] ? "\n" : "null\n";
    }
  } else if (const std::optional<session::SharedItems> &shared = outcome.results[deal.party]) {
    if (deal.reveal == sets::Reveal::Count)
      return fmt::format("{}\n", shared->count);
    if (shared->header)
      text.append(*shared->header) += '\n';
    for (const std::string_view line : shared->texts)
      text.append(line) += '\n';
  }
  return text;
}

std::string summarise(const session::SetOutcome &outcome) {
  const session::SetFigures figures =
      outcome.figures[outcome.deal.party].value_or(session::SetFigures());
  return fmt::format("{}; on {}\n",
                     describePhases({{"read", figures.read},
                                     {"meet", figures.meet},
                                     {"intersect",
                                      {figures.startDevice.seconds + figures.intersect.seconds,
                                       figures.intersect.bytes}}}),
                     figures.device);
}

std::string describe(const sets::Deal &deal) {
  return fmt::format("public: the sizes of the sets (Alice {}, Bob {}); {} {} items they share; "
                     "security: semi-honest",
                     deal.sizes.alice, deal.sizes.bob,
                     deal.learns.alice == deal.learns.bob
                         ? "both learn"
                         : fmt::format("only {} learns", plan::nameOf(deal.receiver)),
                     deal.reveal == sets::Reveal::Count ? "how many" : "which");
}

} // namespace wavegate::report
