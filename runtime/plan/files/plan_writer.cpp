// Writes plan.json. The digest is taken over the same tree, so whatever a file keeps is covered.
#include "runtime/plan/files/plan_files.h"
#include "runtime/plan/files/plan_json.h"
#include "runtime/plan/files/plan_keys.h"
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

/// Writes expressions over one set of variables.
class PlanWriter {
public:
  explicit PlanWriter(const Plan &plan, const Stage *stage = nullptr)
      : plan_(plan), names_(plan.variableNames(stage)) {}

  /// Adds the keys of a struct to `object`.
  [[nodiscard]] Json withKeys(const auto &value, Json object = {}) const {
    const auto add = [&](const auto &key) {
      if (!key.isLeftOut)
        object[key.name] = this->json(key.member);
    };
    std::apply([&](const auto &...keys) { (add(keys), ...); }, keysOf(value));
    return object;
  }

private:
  /// For the types that have no writer of their own below.
  template <typename T>
  [[nodiscard]] Json json(const T &value) const {
    if constexpr (std::is_enum_v<T>) {
      return keyOf(value);
    } else if constexpr (requires { keysOf(value); }) {
      return withKeys(value);
    } else if constexpr (requires { value.has_value(); }) {
      return json(*value);
    } else if constexpr (std::ranges::contiguous_range<T> && !std::is_same_v<T, std::string>) {
      Json list = Json::array();
      for (const auto &item : value)
        list.push_back(json(item));
      return list;
    } else {
      return value;
    }
  }

  [[nodiscard]] Json json(char letter) const { return static_cast<uint8_t>(letter); }
  [[nodiscard]] Json json(const std::vector<uint32_t> &bits) const { return formatBits(bits); }
  [[nodiscard]] Json json(const Affine &affine) const { return affine.format(names_); }
  [[nodiscard]] Json json(const Circuit &gates) const { return {{"digest", circuitDigest(gates)}}; }
  [[nodiscard]] Json json(const Stage &stage) const {
    return PlanWriter(plan_, &stage).withKeys(stage);
  }

  [[nodiscard]] Json json(const std::vector<Store> &stores) const {
    return json(std::span(stores).subspan(storeCount(plan_.inputs) + storeCount(plan_.outputs)));
  }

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
    if (type.form != Type::Form::Plain)
      result["form"] = kTypeFormKeys[static_cast<size_t>(type.form)];
    if (type.places != 0)
      result["places"] = type.places;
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
    return formula.affine() != nullptr ? json(*formula.affine()) : json(formula.nodes);
  }

  const Plan &plan_;
  std::vector<std::string> names_;
};

Json formatHeader() { return {{"format", kPlanFormatName}, {"version", kFormatVersion}}; }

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
  const std::vector<uint8_t> bytes = Json::to_cbor(PlanWriter(plan).withKeys(plan, formatHeader()));
  return sha256(std::as_bytes(std::span(bytes)));
}

std::string formatPlanJson(const Plan &plan, std::span<const CircuitFiles> files,
                           std::string_view figures, std::string_view version) {
  Json root = formatHeader();
  root["wavegate"] = version;
  root = PlanWriter(plan).withKeys(plan, std::move(root));
  for (size_t i = 0; i < files.size(); ++i) {
    Json &entry = root["circuits"][i];
    entry = Json{
        {"file", files[i].circuit}, {"format_file", files[i].format}, {"digest", entry["digest"]}};
  }
  root["figures"] = Json::parse(figures);
  std::string text;
  try {
    appendLaidOut(text, root, 0);
  } catch (const Json::type_error &) {
    fail(Fault::Input, "the plan cannot be written as JSON: a name or an alphabet is not UTF-8");
  }
  return text + '\n';
}

} // namespace wavegate::plan
