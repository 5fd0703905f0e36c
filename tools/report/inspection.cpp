#include "tools/report/inspection.h"

#include "runtime/garble/garbling.h"
#include "runtime/plan/files/plan_files.h"
#include "runtime/session/protocols.h"
#include "runtime/support/option_names.h"
#include "runtime/support/units.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <ranges>

namespace wavegate::report {
namespace {

using Json = nlohmann::ordered_json;
using plan::Party;
using plan::Type;

/// As a program would write it.
std::string formatType(const Type &type, std::span<const std::string> sizeNames) {
  switch (type.form) {
  case Type::Form::Decimal:
    return fmt::format("Decimal<{}, {}>", type.bits, type.places);
  case Type::Form::Float:
    return fmt::format("Float{}", type.bits);
  case Type::Form::Digest:
    return fmt::format("Digest<{}>", type.bits);
  case Type::Form::Optional:
    return formatType(type.parts.front(), sizeNames) + "?";
  case Type::Form::Bounded:
    return fmt::format("{}[<= {}]", formatType(type.parts.front().parts.front(), sizeNames),
                       type.parts.front().length.format(sizeNames));
  case Type::Form::Plain:
    break;
  }
  switch (type.kind) {
  case Type::Kind::Boolean:
    return "Boolean";
  case Type::Kind::Int:
    return fmt::format("Int<{}>", type.bits);
  case Type::Kind::UInt:
    return fmt::format("UInt<{}>", type.bits);
  case Type::Kind::Char:
    return "Char";
  case Type::Kind::Enum:
    return fmt::format("enum {{{}}}", fmt::join(type.names, ", "));
  case Type::Kind::Alphabet:
    return fmt::format("alphabet \"{}\"", type.letters);
  case Type::Kind::Array:
    return fmt::format("{}[{}]", formatType(type.parts.front(), sizeNames),
                       type.length.format(sizeNames));
  case Type::Kind::Struct:
    break;
  }
  std::vector<std::string> fields(type.parts.size());
  for (size_t i = 0; i < fields.size(); ++i)
    fields[i] = formatType(type.parts[i], sizeNames) + " " + type.names[i];
  return fmt::format("struct {{{}}}", fmt::join(fields, ", "));
}

std::string counted(uint64_t count, const char *noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

class TextWriter {
public:
  explicit TextWriter(const Inspected &job) : job_(job), plan_(job.plan()) {}

  std::string write(bool showsStages) && {
    line("Program: {}", plan_.program);
    line("Digest: {}", plan::digest(plan_));
    writeInterface();
    writeCost();
    writeTotals();
    for (const auto &[number, reason] : job_.unrolledLoops())
      line("Unrolled: the loop at line {}, since {}", number, reason);
    if (showsStages) {
      const plan::Figures figures = plan::figures(job_.garbled());
      for (size_t i = 0; i < plan_.stages.size(); ++i)
        writeStage(plan_.stages[i], figures.stages[i]);
      writeStores(figures.stores);
    }
    return std::move(text_);
  }

private:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args &&...args) {
    text_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  void writeBytes(std::string_view title, uint64_t bytes) {
    line("{}: {}{}", title, bytes, bytes < 1000 ? "" : " (" + formatQuantity(bytes, "B") + ")");
  }

  void writeInterface() {
    const plan::SizeValues values = job_.publicValues();
    line("Public: the program and its sizes{}",
         values.empty() ? "" : " (" + session::formatValues(values) + ")");
    for (const plan::Size &size : plan_.sizes)
      line("  the plan takes {} from 0 to {}", size.name, size.max);
    for (const Party party : plan::kParties) {
      writeFields(party, "gives", plan_.inputs);
      if (const uint64_t bits = job_.schedule().derivedBitCount(party); bits != 0)
        line("{} derives: {} of further input", plan::nameOf(party), counted(bits, "bit"));
      writeFields(party, "learns", plan_.outputs);
    }
  }

  void writeFields(Party party, const char *verb, const std::vector<plan::Field> &all) {
    const std::vector<FieldDescription> fields = describeFields(job_, all, party);
    if (fields.empty())
      line("{} {}: nothing", plan::nameOf(party), verb);
    for (const auto &[name, type, bits] : fields)
      line("{} {}: {} {} ({})", plan::nameOf(party), verb, type, name, counted(bits, "bit"));
  }

  void writeCost() {
    const plan::Cost cost = job_.cost();
    const std::vector<session::Forecast> &forecasts = job_.forecasts();
    line("\nSecurity: {}", session::kSecurityNames[job_.choice().isActive]);
    if (forecasts.empty() && !job_.choice().isActive)
      line("Protocol: garbled; {} shows what a run would choose", option("link"));
    else
      line("Protocol: {}", nameOf(job_.choice()));
    for (const Party party : plan::kParties)
      writeBytes(fmt::format("Bytes from {}", plan::nameOf(party)), cost.bytesSent[party]);
    if (const std::string garblers = garblersOf(job_.choice()); !garblers.empty())
      line("Garbler: {}", garblers);
    line("Rounds: {}", cost.rounds);
    line("{}:", forecasts.empty() ? "Time on the link, by its rate and round trip"
                                  : "Time of a run, with compiling and computing");
    for (const auto &[link, seconds] : job_.times())
      line("  {}: {}", link.format(), formatSeconds(seconds));
    for (const session::Forecast &other : forecasts | std::views::drop(1))
      line("Not chosen: {}, with {} in {}: {}", nameOf(other),
           formatQuantity(other.cost.bytes(), "B"), counted(other.cost.rounds, "round"),
           formatSeconds(other.seconds));
  }

  void writeTotals() {
    const garble::Totals &totals = job_.garbled().totals();
    line("\n{}Slices: {}", job_.forecasts().empty() ? "" : "One pair, when garbled:\n",
         totals.slices);
    line("AND gates: {}", totals.andGates);
    if (totals.halfGates != 0)
      line("Of which half gates, at 16 bytes: {}", totals.halfGates);
    if (job_.garbled().scheme().tiling.slices != 0)
      line("Corrections: {}", totals.corrections);
    writeBytes("Table bytes", job_.tableBytes());
    writeBytes("Label memory bytes", job_.labelBytes());
    if (const size_t portions = job_.schedule().portionCount(); portions > 1)
      line("Portions: {}", portions);
  }

  void writeStage(const plan::Stage &stage, const plan::StageFigures &figures) {
    const std::vector<std::string> names = plan_.variableNames(&stage);
    std::string domain;
    plan::Affine slice;
    for (size_t i = 0; i < stage.indices.size(); ++i) {
      domain += fmt::format("[{} = {} to {}]", stage.indices[i], stage.domain[i].low.format(names),
                            stage.domain[i].high.format(names));
      slice = slice + plan::Affine::variable(plan_.sizes.size() + i) * stage.schedule[i];
    }
    const garble::Totals &totals = figures.totals;
    line("\nStage {}{}: {}, {}, {}", stage.name, domain, plan::keyOf(figures.kind),
         counted(totals.slots, "slot"), counted(totals.andGates, "AND gate"));
    if (stage.computedBy)
      line("  {} computes it alone, in the clear", plan::nameOf(*stage.computedBy));
    if (!slice.isConstant())
      line("  schedule: {}, in {} of at most {}", slice.format(names),
           counted(totals.slices, "slice"), counted(totals.widestSlice, "slot"));
    const bool hasTurns = plan::wavefrontOf(plan_, &stage - plan_.stages.data()).size() > 1;
    if (hasTurns && stage.pace == plan::Pace::Ahead)
      line("  runs ahead of its wavefront, many slices at once");
    else if (hasTurns)
      line("  runs in step {} of each slice{}", stage.step,
           stage.pace == plan::Pace::Serial ? ", one " + stage.indices.back() + " at a time" : "");
    if (stage.band)
      line("  band: {} from {} to {}", stage.band->form.format(names), stage.band->values.low,
           stage.band->values.high);
    for (const plan::Dependence &dependence : figures.dependences)
      line("  depends on: {}", dependence.read);
    if (!stage.form.empty())
      line("  form: {}", stage.form);
    for (const plan::ClassFigures &slots : figures.classes)
      line("  class {}: {} of {} AND and {} XOR, AND depth {}", slots.name,
           counted(slots.slots, "slot"), slots.andGates, slots.xorGates, slots.andDepth);
    if (stage.computedBy)
      return;
    writeLoad("slot", figures.peaks.slot);
    if (totals.slots > 1) {
      writeLoad("task", figures.peaks.task);
      writeLoad("slice", figures.peaks.slice);
    }
  }

  void writeLoad(const char *unit, const plan::Load &load) {
    std::string labels;
    for (const plan::LabelCategory category : plan::kLabelCategories)
      labels += fmt::format("{} {}, ", plan::keyOf(category), load.labelsOf(category));
    line("  peak of a {}: {}{}", unit, labels, counted(load.tableBytes, "table byte"));
  }

  void writeStores(std::span<const plan::StoreFigures> stores) {
    const size_t first = plan::storeCount(plan_.inputs) + plan::storeCount(plan_.outputs);
    if (first < stores.size())
      line("\nStored wires");
    for (const plan::StoreFigures &store : stores.subspan(first))
      line("  {}: {}, {}, kept {}", store.name, counted(store.bits, "bit"),
           counted(store.labels, "label"),
           store.lifetime == 0 ? "until its last reader"
                               : "for " + counted(store.lifetime, "slice"));
  }

  const Inspected &job_;
  const plan::Plan &plan_;
  std::string text_;
};

Json fieldsJson(const Inspected &job, const std::vector<plan::Field> &all, Party party) {
  Json list = Json::array();
  for (const auto &[name, type, bits] : describeFields(job, all, party))
    list.push_back({{"name", name}, {"type", type}, {"bits", bits}});
  return list;
}

Json jsonOf(const session::Choice &choice) {
  const plan::Cost &cost = choice.cost;
  return {{"bytes_sent", {{"alice", cost.bytesSent.alice}, {"bob", cost.bytesSent.bob}}},
          {"rounds", cost.rounds},
          {"and_gates", cost.andGates},
          {"security", session::kSecurityNames[choice.isActive]},
          {"protocol", choice.protocol},
          {"shallow", choice.goal == plan::Goal::Depth}};
}

Json costJson(const Inspected &job) {
  Json json = jsonOf(job.choice());
  for (const auto &[link, seconds] : job.times()) {
    json["links"].push_back(report::jsonOf(link));
    json["links"].back()["seconds"] = seconds;
  }
  for (const session::Forecast &forecast : job.forecasts()) {
    json["weighed"].push_back(jsonOf(forecast));
    json["weighed"].back()["seconds"] = forecast.seconds;
  }
  if (!job.forecasts().empty())
    json["seconds"] = job.forecasts().front().seconds;
  return json;
}

} // namespace

Inspected::Inspected(std::shared_ptr<session::Source> source, const garble::Scheme &scheme,
                     session::UnsetSize unset)
    : source_(std::move(source)), compiled_(source_->compile(source_->givenSizes())),
      garbled_(plan(), session::bindSizes(plan(), source_->givenSizes(), unset), scheme),
      oneRun_{.protocol = session::protocols().front().name,
              .cost = garble::costOfRun(garbled_, garbled_.cost()),
              .isActive = source_->options().isActive} {
  oneRun_.garbles[scheme.garbler] = true;
  if (oneRun_.isActive) {
    const protocol::Sizes own(sizes().begin(), sizes().end());
    oneRun_.garbles = {true, true};
    oneRun_.cost = session::protocols()
                       .front()
                       .make(plan(), {.tiling = scheme.tiling, .isActive = true}, {})
                       ->costOf({1, [&](size_t) -> const protocol::Sizes & { return own; }});
  }
  if (const std::optional<session::Source::Each> each = source_->each())
    each_ = std::make_unique<Inspected>(each->source, scheme, unset);
}

plan::SizeValues Inspected::publicValues() const { return session::publicValues(plan(), sizes()); }

void Inspected::choose(session::Request request) {
  const double compileSeconds = watch_.lap();
  if (each_) {
    session::Request first = request;
    first.pairs = std::max<int64_t>(publicValues().at(source_->each()->countName), 1);
    each_->choose(first);
    watch_.lap();
  }
  request.source = source_;
  link_ = request.link.value_or(plan::kLoopback);
  session::Sizes all = source_->givenSizes();
  all.add(publicValues(), {"the plan", Fault::Input});
  forecasts_ = session::forecast(request, all);
  // A run compiles and weighs just as this has.
  const double chooseSeconds = watch_.lap();
  for (session::Forecast &forecast : forecasts_)
    forecast.seconds += compileSeconds + chooseSeconds;
}

std::vector<LinkTime> Inspected::times() const {
  if (!forecasts_.empty())
    return {{link_, forecasts_.front().seconds}};
  std::vector<LinkTime> times = {{{1e8, 50e-3}}, {{1e9, 10e-3}}, {{1e10, 1e-3}}};
  for (LinkTime &time : times)
    time.seconds = cost().secondsOn(time.link);
  return times;
}

uint64_t Inspected::labelBytes() const {
  return (schedule().runLabels() + garbled_.code().sharedLabels) * sizeof(Block) *
         (oneRun_.isActive ? 2 : 1);
}

std::vector<FieldDescription> describeFields(const Inspected &job,
                                             const std::vector<plan::Field> &all, Party party) {
  std::vector<FieldDescription> fields;
  for (const plan::Field &field : plan::fieldsOf(all, party))
    fields.push_back({field.name, formatType(field.type, job.plan().variableNames()),
                      field.type.bitCount(job.sizes())});
  return fields;
}

std::string nameOf(const session::Choice &choice) {
  return fmt::format("{}{}", choice.protocol,
                     choice.goal == plan::Goal::Depth ? " on a shallow plan" : "");
}

std::string garblersOf(const session::Choice &choice) {
  if (choice.isActive)
    return "Alice and Bob, each the whole circuit";
  if (choice.garbles.alice == choice.garbles.bob)
    return choice.garbles.alice ? "Alice and Bob, in turns" : "";
  return plan::nameOf(choice.garbles.alice ? Party::Alice : Party::Bob);
}

Json jsonOf(plan::LinkSpeed link) {
  Json json{{"bits_per_s", static_cast<uint64_t>(link.slowerRate())}};
  for (const Party sender : plan::kParties)
    json["bits_per_s_from"][plan::keyOf(sender)] = static_cast<uint64_t>(link.rateFrom(sender));
  json["round_trip_seconds"] = link.roundTripSeconds;
  return json;
}

std::string formatSeconds(double seconds) {
  if (seconds < 0.9995)
    return fmt::format("{:.3g} ms", seconds * 1000);
  return seconds < 59.5 ? fmt::format("{:.3g} s", seconds) : formatDuration(seconds);
}

std::string describeAsText(const Inspected &job, bool showsStages) {
  std::string text = TextWriter(job).write(showsStages);
  if (job.each() == nullptr)
    return text;
  return fmt::format(
      "First, for each of {}'s records. A share by itself is a random number.\n\n{}\n"
      "Then once, on the shares.\n\n{}",
      plan::nameOf(job.source().each()->party), describeAsText(*job.each(), showsStages), text);
}

std::string describeAsJson(const Inspected &job) {
  const plan::Plan &plan = job.plan();
  const plan::Figures figures = plan::figures(job.garbled());
  Json json{{"program", plan.program}, {"digest", plan::digest(plan)}};
  json["cost"] = costJson(job);
  json["stats"] = {
      {"and_gates", figures.totals.andGates},      {"table_bytes", job.tableBytes()},
      {"label_memory_bytes", job.labelBytes()},    {"slots", figures.totals.slots},
      {"slices", figures.totals.slices},           {"half_gates", figures.totals.halfGates},
      {"corrections", figures.totals.corrections}, {"sizes", job.publicValues()}};
  for (const Party party : plan::kParties)
    json["parties"][plan::keyOf(party)] = {{"gives", fieldsJson(job, plan.inputs, party)},
                                           {"learns", fieldsJson(job, plan.outputs, party)}};
  json["unrolled_loops"] = Json::array();
  for (const auto &[line, reason] : job.unrolledLoops())
    json["unrolled_loops"].push_back({{"line", line}, {"reason", reason}});
  json["figures"] = Json::parse(plan::formatJson(figures));
  if (job.each() != nullptr)
    json["each"] = Json::parse(describeAsJson(*job.each()));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace wavegate::report
