#include "tools/wavegate/driver/description.h"

#include "runtime/plan/files/figures.h"
#include "runtime/plan/files/plan_files.h"
#include "runtime/support/block.h"
#include "runtime/support/units.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace wavegate::driver {
namespace {

using Json = nlohmann::ordered_json;
using plan::Party;
using plan::Type;

/// As a program would write it.
std::string formatType(const Type &type, std::span<const std::string> sizeNames) {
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

/// What both parties allocate on any device.
uint64_t labelBytes(const plan::Figures &figures) {
  return (figures.memoryLabels + figures.sharedLabels) * sizeof(Block);
}

std::string counted(uint64_t count, const char *noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describePublic(const Job &job) {
  const plan::SizeValues values = job.publicValues();
  return "the program and its sizes" + (values.empty() ? "" : " (" + formatValues(values) + ")");
}

class TextWriter {
public:
  explicit TextWriter(const Job &job)
      : job_(job), plan_(job.plan()), figures_(plan::figures(job.garbled())) {}

  std::string write() && {
    line("Program: {}", plan_.program);
    line("Digest: {}", plan::digest(plan_));
    writeInterface();
    for (size_t i = 0; i < plan_.stages.size(); ++i)
      writeStage(plan_.stages[i], figures_.stages[i]);
    writeStores();
    line("\nSlices: {}", figures_.totals.slices);
    line("AND gates: {}", figures_.totals.andGates);
    if (figures_.totals.halfGates != 0)
      line("Of which half gates, at 16 bytes: {}", figures_.totals.halfGates);
    if (job_.garbled().scheme().tiling.slices != 0)
      line("Corrections: {}", figures_.totals.corrections);
    writeBytes("Table bytes", figures_.totals.tableBytes);
    writeBytes("Label memory bytes", labelBytes(figures_));
    return std::move(text_);
  }

private:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args &&...args) {
    text_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  void writeBytes(const char *title, uint64_t bytes) {
    line("{}: {}{}", title, bytes, bytes < 1000 ? "" : " (" + formatQuantity(bytes, "B") + ")");
  }

  void writeInterface() {
    line("Public: {}", describePublic(job_));
    for (const plan::Size &size : plan_.sizes)
      line("  the plan takes {} from 0 to {}", size.name, size.max);
    for (const Party party : {Party::Alice, Party::Bob}) {
      writeFields(party, "gives", plan_.inputs);
      if (const uint64_t bits = figures_.derivedBits[party]; bits != 0)
        line("{} derives: {} of further input", plan::nameOf(party), counted(bits, "bit"));
      writeFields(party, "learns", plan_.outputs);
    }
  }

  void writeFields(Party party, const char *verb, const std::vector<plan::Field> &all) {
    const std::vector<plan::Field> fields = plan::fieldsOf(all, party);
    if (fields.empty())
      line("{} {}: nothing", plan::nameOf(party), verb);
    for (const plan::Field &field : fields)
      line("{} {}: {} {} ({})", plan::nameOf(party), verb,
           formatType(field.type, plan_.variableNames()), field.name,
           counted(field.type.bitCount(job_.sizes()), "bit"));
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
    if (plan::wavefrontOf(plan_, &stage - plan_.stages.data()).size() > 1)
      line("  {}", describeTurn(stage));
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

  [[nodiscard]] std::string describeTurn(const plan::Stage &stage) const {
    if (stage.pace == plan::Pace::Ahead)
      return "runs ahead of its wavefront, many slices at once";
    return fmt::format(
        "runs in step {} of each slice{}", stage.step,
        stage.pace == plan::Pace::Serial ? ", one " + stage.indices.back() + " at a time" : "");
  }

  void writeLoad(const char *unit, const plan::Load &load) {
    std::string labels;
    for (const plan::LabelCategory category : plan::kLabelCategories)
      labels += fmt::format("{} {}, ", plan::keyOf(category), load.labelsOf(category));
    line("  peak of a {}: {}{}", unit, labels, counted(load.tableBytes, "table byte"));
  }

  void writeStores() {
    const size_t first = plan::storeCount(plan_.inputs) + plan::storeCount(plan_.outputs);
    if (first < figures_.stores.size())
      line("\nStored wires");
    for (const plan::StoreFigures &store : std::span(figures_.stores).subspan(first))
      line("  {}: {}, {}, kept for {}", store.name, counted(store.bits, "bit"),
           counted(store.labels, "label"),
           store.lifetime == 0 ? "the run" : counted(store.lifetime, "slice"));
  }

  const Job &job_;
  const plan::Plan &plan_;
  plan::Figures figures_;
  std::string text_;
};

Json fieldsJson(const Job &job, const std::vector<plan::Field> &all, Party party) {
  Json list = Json::array();
  for (const plan::Field &field : plan::fieldsOf(all, party))
    list.push_back({{"name", field.name},
                    {"type", formatType(field.type, job.plan().variableNames())},
                    {"bits", field.type.bitCount(job.sizes())}});
  return list;
}

} // namespace

std::string describeAsText(const Job &job) { return TextWriter(job).write(); }

std::string describeLearners(const plan::Plan &plan) {
  std::vector<std::string> clauses;
  for (const Party party : {Party::Alice, Party::Bob}) {
    std::vector<std::string> names;
    for (const plan::Field &field : plan::fieldsOf(plan.outputs, party))
      names.push_back("output." + field.name);
    clauses.push_back(
        fmt::format("{} learns {}", plan::nameOf(party),
                    names.empty() ? "no output" : fmt::format("{}", fmt::join(names, ", "))));
  }
  return fmt::format("{}", fmt::join(clauses, "; "));
}

std::string describeDisclosure(const Job &job) {
  return fmt::format("public: {}; {}\n", describePublic(job), describeLearners(job.plan()));
}

std::string describeAsJson(const Job &job) {
  const plan::Plan &plan = job.plan();
  const plan::Figures figures = plan::figures(job.garbled());
  Json json{{"program", plan.program}, {"digest", plan::digest(plan)}};
  json["stats"] = {
      {"and_gates", figures.totals.andGates},      {"table_bytes", figures.totals.tableBytes},
      {"label_memory_bytes", labelBytes(figures)}, {"slots", figures.totals.slots},
      {"slices", figures.totals.slices},           {"half_gates", figures.totals.halfGates},
      {"corrections", figures.totals.corrections}, {"sizes", job.publicValues()}};
  for (const Party party : {Party::Alice, Party::Bob})
    json["parties"][plan::keyOf(party)] = {{"gives", fieldsJson(job, plan.inputs, party)},
                                           {"learns", fieldsJson(job, plan.outputs, party)}};
  json["figures"] = Json::parse(plan::formatJson(figures));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace wavegate::driver
