// A plan and its figures as JSON. The digest is taken over the same tree, so that whatever a file
// keeps is covered.
#include "runtime/plan/files/plan_files.h"
#include "runtime/plan/files/plan_json.h"
#include "runtime/plan/notation.h"
#include "runtime/support/error.h"
#include "runtime/support/hex.h"

#include <nlohmann/json.hpp>

#include <bit>

namespace wavegate::plan {
namespace {

using Json = nlohmann::ordered_json;
using Kind = Type::Kind;

constexpr size_t kLineWidth = 100;

template <typename Items, typename Convert>
Json listOf(const Items &items, Convert convert) {
  Json list = Json::array();
  for (const auto &item : items)
    list.push_back(convert(item));
  return list;
}

/// Appends `value` on one line, but gives up once the text is longer than `limit`.
void appendFlat(std::string &text, const Json &value, size_t limit) {
  if (!value.is_structured()) {
    text += value.dump();
    return;
  }
  text += value.is_object() ? '{' : '[';
  for (auto item = value.begin(); item != value.end() && text.size() <= limit; ++item) {
    if (item != value.begin())
      text += ", ";
    if (value.is_object())
      text += Json(item.key()).dump() + ": ";
    appendFlat(text, *item, limit);
  }
  text += value.is_object() ? '}' : ']';
}

/// Appends `value` if it fits on the current line.
bool appendIfItFits(std::string &text, const Json &value) {
  const size_t start = text.size();
  const size_t limit = text.rfind('\n') + kLineWidth;
  appendFlat(text, value, limit);
  if (text.size() <= limit)
    return true;
  text.resize(start);
  return false;
}

/// What is too long for a line gets a line for each member; numbers and short lists fill lines.
void appendLaidOut(std::string &text, const Json &value, size_t indent) {
  if (!value.is_structured() || value.empty()) {
    text += value.dump();
    return;
  }
  if (appendIfItFits(text, value))
    return;
  text += value.is_object() ? '{' : '[';
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) {
      text += ", ";
      if (value.is_array() && !item->is_object() && appendIfItFits(text, *item))
        continue;
      text.pop_back();
    }
    text += '\n' + std::string(indent + 2, ' ');
    if (value.is_object())
      text += Json(item.key()).dump() + ": ";
    appendLaidOut(text, *item, indent + 2);
  }
  text += '\n' + std::string(indent, ' ') + (value.is_object() ? '}' : ']');
}

std::string layOut(const Json &value) {
  std::string text;
  try {
    appendLaidOut(text, value, 0);
  } catch (const Json::type_error &) {
    fail(Fault::Input, "the plan cannot be written as JSON: a name or an alphabet is not UTF-8");
  }
  return text;
}

/// Writes expressions over one set of variables.
class PlanWriter {
public:
  explicit PlanWriter(const Plan &plan, const Stage *stage = nullptr)
      : plan_(plan), names_(plan.variableNames(stage)) {}

  /// Adds the keys that give the plan its meaning.
  void addTo(Json &root) const {
    root["program"] = plan_.program;
    root["sizes"] = listOf(
        plan_.sizes, [](const Size &size) { return Json{{"name", size.name}, {"max", size.max}}; });
    root["constants"] = plan_.constants;
    if (!plan_.requirements.empty())
      root["requirements"] = listOf(plan_.requirements, [this](const Requirement &each) {
        return Json{{"text", each.text}, {"holds", json(each.holds)}};
      });
    if (plan_.filling)
      root["filling"] = static_cast<uint8_t>(*plan_.filling);
    root["inputs"] = list(plan_.inputs);
    root["outputs"] = list(plan_.outputs);
    root["tables"] = plan_.tables;
    root["stores"] =
        list(std::span(plan_.stores).subspan(storeCount(plan_.inputs) + storeCount(plan_.outputs)));
    root["circuits"] = listOf(plan_.circuits, [](const Circuit &circuit) {
      return Json{{"digest", circuitDigest(circuit)}};
    });
    root["stages"] = listOf(
        plan_.stages, [&](const Stage &stage) { return PlanWriter(plan_, &stage).json(stage); });
  }

private:
  template <typename Items>
  [[nodiscard]] Json list(const Items &items) const {
    return listOf(items, [this](const auto &item) { return this->json(item); });
  }

  [[nodiscard]] Json json(const Affine &affine) const { return affine.format(names_); }
  [[nodiscard]] Json json(const Piece &piece) const { return list(piece); }
  [[nodiscard]] Json json(const Bounds &bounds) const {
    return Json::array({json(bounds.low), json(bounds.high)});
  }

  [[nodiscard]] Json json(const Type &type) const {
    Json result{{"kind", kTypeKindKeys[static_cast<size_t>(type.kind)]}};
    if (type.isScalar())
      result["bits"] = type.bits;
    if (type.isHexadecimal)
      result["hexadecimal"] = true;
    if (type.isTuple)
      result["tuple"] = true;
    if (type.kind == Kind::Enum)
      result["members"] = type.names;
    if (type.kind == Kind::Alphabet)
      result["letters"] = type.letters;
    if (type.kind == Kind::Array) {
      result["length"] = json(type.length);
      result["element"] = json(type.parts[0]);
    }
    if (type.kind == Kind::Struct) {
      Json &fields = result["fields"] = Json::array();
      for (size_t i = 0; i < type.parts.size(); ++i)
        fields.push_back({{"name", type.names[i]}, {"type", json(type.parts[i])}});
    }
    return result;
  }

  [[nodiscard]] Json json(const Field &field) const {
    return {{"name", field.name}, {"party", keyOf(field.party)}, {"type", json(field.type)}};
  }

  [[nodiscard]] Json json(const Store &store) const {
    Json result{{"name", store.name}, {"bits", store.bits}, {"shape", list(store.shape)}};
    if (store.window != 0)
      result["window"] = store.window;
    if (store.knownBy)
      result["known_by"] = keyOf(*store.knownBy);
    return result;
  }

  [[nodiscard]] Json json(const Formula::Node &node) const {
    if (node.op == Formula::Op::Term)
      return json(node.term);
    Json entry = Json::array({nameOf(node.op)});
    for (size_t k = 0; k < operandCount(node.op); ++k)
      entry.push_back(node.operands[k]);
    if (hasImmediate(node.op))
      entry.push_back(node.immediate);
    return entry;
  }

  [[nodiscard]] Json json(const Formula &formula) const {
    return formula.affine() != nullptr ? json(*formula.affine()) : list(formula.nodes);
  }

  [[nodiscard]] Json json(const Access &access) const {
    return {
        {"store", access.store}, {"at", list(access.position)}, {"bits", formatBits(access.bits)}};
  }

  [[nodiscard]] Json json(const PublicInput &input) const {
    return {{"value", json(input.value)}, {"bits", formatBits(input.bits)}};
  }

  [[nodiscard]] Json json(const SlotClass &slots) const {
    return {{"name", slots.name},
            {"region", list(slots.region)},
            {"lag", slots.lag},
            {"circuit", slots.circuit},
            {"reads", list(slots.reads)},
            {"publics", list(slots.publics)},
            {"writes", list(slots.writes)},
            {"call_results", formatBits(slots.callResults)}};
  }

  [[nodiscard]] Json json(const Stage &stage) const {
    Json result{{"name", stage.name},
                {"indices", stage.indices},
                {"domain", list(stage.domain)},
                {"schedule", stage.schedule}};
    if (stage.joins)
      result["joins"] = true;
    if (stage.step != 0)
      result["step"] = stage.step;
    if (stage.pace != Pace::Slice)
      result["pace"] = keyOf(stage.pace);
    if (const std::optional<Band> &band = stage.band)
      result["band"] = {
          {"form", json(band->form)}, {"low", band->values.low}, {"high", band->values.high}};
    if (stage.computedBy)
      result["computed_by"] = keyOf(*stage.computedBy);
    if (!stage.form.empty())
      result["form"] = stage.form;
    result["classes"] = list(stage.classes);
    return result;
  }

  const Plan &plan_;
  std::vector<std::string> names_;
};

Json formatHeader() { return {{"format", kPlanFormatName}, {"version", kFormatVersion}}; }

Json loadJson(const Load &load) {
  Json result;
  for (const LabelCategory category : kLabelCategories)
    result[keyOf(category)] = load.labelsOf(category);
  result["table_bytes"] = load.tableBytes;
  return result;
}

void addCosts(Json &object, const garble::Totals &totals, const Peaks &peaks) {
  object["slots"] = totals.slots;
  object["slices"] = totals.slices;
  object["widest_slice"] = totals.widestSlice;
  object["and_gates"] = totals.andGates;
  object["half_gates"] = totals.halfGates;
  object["corrections"] = totals.corrections;
  object["table_bytes"] = totals.tableBytes;
  object["peaks"] = {{"slot", loadJson(peaks.slot)},
                     {"slice", loadJson(peaks.slice)},
                     {"task", loadJson(peaks.task)}};
}

Json classJson(const ClassFigures &slots) {
  const auto run = [](const auto &wires) { return Json::array({keyOf(wires.value), wires.count}); };
  return {{"name", slots.name},
          {"circuit", slots.circuit},
          {"slots", slots.slots},
          {"and_gates", slots.andGates},
          {"xor_gates", slots.xorGates},
          {"and_depth", slots.andDepth},
          {"load", loadJson(slots.load)},
          {"categories", listOf(slots.categories, run)},
          {"known_by", listOf(slots.knownBy, run)}};
}

Json stageJson(const StageFigures &stage) {
  Json result{{"name", stage.name}, {"kind", keyOf(stage.kind)}};
  if (stage.computedBy)
    result["computed_by"] = keyOf(*stage.computedBy);
  if (!stage.form.empty())
    result["form"] = stage.form;
  result["dependences"] = listOf(stage.dependences, [](const Dependence &dependence) {
    return Json{{"read", dependence.read},
                {"offset", dependence.offset ? Json(*dependence.offset) : Json()}};
  });
  addCosts(result, stage.totals, stage.peaks);
  result["classes"] = listOf(stage.classes, classJson);
  return result;
}

Json figuresJson(const Figures &figures) {
  Json result;
  result["sizes"] = figures.sizes;
  addCosts(result, figures.totals, figures.peaks);
  result["derived_bits"] = {{"alice", figures.derivedBits.alice}, {"bob", figures.derivedBits.bob}};
  result["labels"] = {{"memory", figures.memoryLabels},
                      {"worker", figures.workerLabels},
                      {"shared", figures.sharedLabels}};
  result["stores"] = listOf(figures.stores, [](const StoreFigures &store) {
    return Json{{"name", store.name},
                {"bits", store.bits},
                {"labels", store.labels},
                {"lifetime", store.lifetime == 0 ? Json() : Json(store.lifetime)}};
  });
  result["stages"] = listOf(figures.stages, stageJson);
  return result;
}

} // namespace

std::string circuitDigest(const Circuit &circuit) {
  static_assert(std::endian::native == std::endian::little);
  std::vector<uint32_t> words = {circuit.inputCount, static_cast<uint32_t>(circuit.gates.size())};
  words.reserve(2 + 2 * circuit.gates.size() + circuit.outputs.size());
  for (const Gate &gate : circuit.gates) {
    words.push_back(2 * gate.left.code() + (gate.kind == GateKind::And));
    words.push_back(gate.right.code());
  }
  for (const Literal output : circuit.outputs)
    words.push_back(output.code());
  return sha256(std::as_bytes(std::span(words)));
}

std::string digest(const Plan &plan) {
  Json root = formatHeader();
  PlanWriter(plan).addTo(root);
  const std::vector<uint8_t> bytes = Json::to_cbor(root);
  return sha256(std::as_bytes(std::span(bytes)));
}

std::string formatPlanJson(const Plan &plan, std::span<const CircuitFiles> files,
                           const Figures &figures, std::string_view version) {
  Json root = formatHeader();
  root["wavegate"] = version;
  PlanWriter(plan).addTo(root);
  for (size_t i = 0; i < files.size(); ++i) {
    Json &entry = root["circuits"][i];
    entry = Json{
        {"file", files[i].circuit}, {"format_file", files[i].format}, {"digest", entry["digest"]}};
  }
  root["figures"] = figuresJson(figures);
  return layOut(root) + '\n';
}

std::string formatJson(const Figures &figures) { return layOut(figuresJson(figures)); }

} // namespace wavegate::plan
