// Reads plan.json. It checks the form of each value; verify() checks how they fit together.
#include "runtime/plan/files/json_node.h"
#include "runtime/plan/files/plan_json.h"
#include "runtime/plan/files/plan_keys.h"
#include "runtime/values/lines.h"

#include <set>

namespace wavegate::plan {
namespace {

using Kind = Type::Kind;

void checkFormatName(const JsonNode &root) {
  if (!root.has("format") || !root["format"].isText() || root["format"].text() != kPlanFormatName)
    root.refuse(
        fmt::format("this is not a plan: its \"format\" is not {}", quote(kPlanFormatName)));
}

nlohmann::json parseJson(const formats::NamedText &file) {
  if (const auto excess = excessOf(file.text, kPlanJsonLimits))
    fail(Fault::Input, "{}: {}", file.name, *excess);
  try {
    nlohmann::json json = nlohmann::json::parse(file.text);
    checkFormatName(JsonNode(json, file.name));
    return json;
  } catch (const nlohmann::json::parse_error &error) {
    const auto [line, column] = values::positionOf(file.text, std::max<size_t>(error.byte, 1) - 1);
    fail(Fault::Input, "{}:{}:{}: {}", file.name, line, column,
         error.byte > file.text.size() ? "the JSON is cut short" : "this is not valid JSON");
  } catch (const nlohmann::json::out_of_range &) {
    fail(Fault::Input, "{}: a number is too large", file.name);
  }
}

void checkVersion(const JsonNode &root) {
  const auto version = root["version"].integer<int64_t>();
  if (version == kFormatVersion)
    return;
  root.refuse(fmt::format("the plan has format version {}, but this Wavegate reads version {}; {}",
                          version, kFormatVersion,
                          version > kFormatVersion
                              ? "use a newer Wavegate, or compile the program again"
                              : "compile the program again"));
}

std::string readFileName(const JsonNode &node) {
  std::string name = node.text();
  const auto isPlain = [](char c) {
    return values::isLetter(c) || values::isDigit(c) || c == '_' || c == '-' || c == '.';
  };
  if (!values::consistsOf(name, isPlain) || name.starts_with('.'))
    node.refuse(
        fmt::format("{} is not the plain name of a file in the plan's folder", quote(name)));
  return name;
}

CircuitFiles readCircuitFiles(const JsonNode &node) {
  return {readFileName(node["file"]), readFileName(node["format_file"])};
}

/// Names are printed, so they must not steer a terminal.
std::string readName(const JsonNode &node) {
  std::string name = node.text();
  if (std::ranges::any_of(name, [](uint8_t c) { return c < ' ' || c == 0x7f; }))
    node.refuse("a name must not hold a control character");
  return name;
}

/// Each expression takes memory for every variable, however short its text.
JsonNode fewVariables(JsonNode list) {
  constexpr size_t kMaxVariables = 256;
  if (list.length() > kMaxVariables)
    list.refuse(fmt::format("there are more than {} of them", kMaxVariables));
  return list;
}

size_t indexBelow(const JsonNode &node, size_t count) {
  const auto index = node.integer<uint32_t>();
  if (index >= count)
    node.refuse(
        fmt::format("number {} does not exist: the plan has {}, counted from 0", index, count));
  return index;
}

class PlanReader {
public:
  explicit PlanReader(const CircuitLoader &load) : load_(load) {}

  Plan run(const JsonNode &root) && {
    readKeys(root, plan_, "format", "version", "wavegate", "figures");
    return std::move(plan_);
  }

private:
  void readKeys(const JsonNode &node, auto &object, auto... otherNames) {
    const auto readKey = [&](const auto &key) {
      if (!key.isOptional || node.has(key.name))
        this->read(node[key.name], key.member);
    };
    std::apply(
        [&](const auto &...keys) {
          node.allowOnly({keys.name..., otherNames...});
          (readKey(keys), ...);
        },
        keysOf(object));
  }

  void readItems(const JsonNode &list, auto &items) {
    for (size_t i = 0; i < list.length(); ++i)
      read(list.element(i), items.emplace_back());
  }

  /// For the types that have no reader of their own below.
  template <typename T>
  void read(const JsonNode &node, T &value) {
    if constexpr (std::is_integral_v<T>)
      value = node.integer<T>();
    else if constexpr (std::ranges::range<T>)
      readItems(node, value);
    else if constexpr (requires { value.has_value(); })
      read(node, value.emplace());
    else
      readKeys(node, value);
  }

  void read(const JsonNode &node, bool &flag) { flag = node.boolean(); }
  void read(const JsonNode &node, char &letter) { letter = node.integer<uint8_t>(); }
  void read(const JsonNode &node, std::string &name) { name = readName(node); }
  void read(const JsonNode &node, SizeValues &values) { values = node.sizeValues(); }
  void read(const JsonNode &node, Party &party) { party = node.oneOf(kParties); }
  void read(const JsonNode &node, Pace &pace) {
    pace = node.oneOf(std::array{Pace::Slice, Pace::Serial, Pace::Ahead});
  }

  void read(const JsonNode &list, std::vector<Size> &sizes) {
    readItems(fewVariables(list), sizes);
    names_ = plan_.variableNames();
  }

  void read(const JsonNode &list, std::vector<Store> &stores) {
    stores = interfaceStores(plan_.inputs, plan_.outputs);
    readItems(list, stores);
  }

  void read(const JsonNode &node, Affine &affine) {
    const std::string text = node.text();
    std::optional<Affine> result;
    try {
      result = Affine::parse(text, names_);
    } catch (const Error &overflow) {
      node.refuse(overflow.what());
    }
    if (!result)
      node.refuse(fmt::format(
          "{} is not an affine expression, such as \"2*i - N + 1\", of the sizes and indices here",
          quote(text)));
    affine = std::move(*result);
  }

  void read(const JsonNode &node, Bounds &bounds) {
    if (node.length() != 2)
      node.refuse("expected a lowest and a highest index");
    read(node.element(0), bounds.low);
    read(node.element(1), bounds.high);
  }

  void read(const JsonNode &node, Type &type, size_t depth = 0) {
    if (depth > kMaxTypeDepth)
      node.refuse(fmt::format("types nest more than {} deep", kMaxTypeDepth));
    node.allowOnly({"kind", "bits", "hexadecimal", "tuple", "members", "letters", "length",
                    "element", "fields", "form", "places"});
    const auto *kind = std::ranges::find(kTypeKindKeys, node["kind"].text());
    if (kind == kTypeKindKeys.end())
      node["kind"].refuse(fmt::format("{} is not a kind of type", quote(node["kind"].text())));
    type.kind = static_cast<Kind>(kind - kTypeKindKeys.begin());
    type.isHexadecimal = node.has("hexadecimal") && node["hexadecimal"].boolean();
    type.isTuple = node.has("tuple") && node["tuple"].boolean();
    if (node.has("form")) {
      const auto *form = std::ranges::find(kTypeFormKeys, node["form"].text());
      if (form == kTypeFormKeys.end())
        node["form"].refuse(fmt::format("{} is not a form of type", quote(node["form"].text())));
      type.form = static_cast<Type::Form>(form - kTypeFormKeys.begin());
    }
    if (node.has("places"))
      read(node["places"], type.places);
    if (type.isScalar())
      read(node["bits"], type.bits);
    if (type.kind == Kind::Enum)
      read(node["members"], type.names);
    if (type.kind == Kind::Alphabet)
      type.letters = node["letters"].text();
    if (type.kind == Kind::Array) {
      read(node["length"], type.length);
      read(node["element"], type.parts.emplace_back(), depth + 1);
    }
    for (size_t i = 0; type.kind == Kind::Struct && i < node["fields"].length(); ++i) {
      const JsonNode member = node["fields"].element(i);
      member.allowOnly({"name", "type"});
      read(member["name"], type.names.emplace_back());
      read(member["type"], type.parts.emplace_back(), depth + 1);
    }
  }

  void read(const JsonNode &node, Circuit &circuit) {
    node.allowOnly({"file", "format_file", "digest"});
    const CircuitFiles files = readCircuitFiles(node);
    if (!files_.insert(files.circuit).second || !files_.insert(files.format).second)
      node.refuse("a file is listed twice");
    circuit = load_(files);
    if (circuitDigest(circuit) != node["digest"].text())
      node.refuse(fmt::format("{} or {} is damaged or belongs to another plan: the digest differs",
                              files.circuit, files.format));
  }

  void read(const JsonNode &node, Formula::Node &result) {
    if (node.isText())
      return read(node, result.term);
    const std::string name = node.element(0).text();
    const std::optional<Formula::Op> op = formulaOpNamed(name);
    if (!op)
      node.refuse(fmt::format("{} is not an operation", quote(name)));
    const size_t operands = operandCount(*op);
    if (const size_t numbers = operands + hasImmediate(*op); node.length() != 1 + numbers)
      node.refuse(fmt::format("{} takes {} numbers", quote(name), numbers));
    result.op = *op;
    for (size_t k = 0; k < operands; ++k)
      read(node.element(1 + k), result.operands[k]);
    if (hasImmediate(*op))
      read(node.element(1 + operands), result.immediate);
  }

  void read(const JsonNode &node, Formula &formula) {
    if (node.isText())
      return read(node, formula.nodes.emplace_back());
    read(node, formula.nodes);
  }

  void read(const JsonNode &node, std::vector<uint32_t> &bits) {
    auto parsed = parseBits(node.text(), std::min(classWires_, planWires_));
    if (!parsed)
      node.refuse(
          R"(expected numbers such as "0-7,9", and no more than the circuit has wires for)");
    bits = std::move(*parsed);
    classWires_ -= bits.size();
    planWires_ -= bits.size();
  }

  void read(const JsonNode &node, Access &access) {
    readKeys(node, access);
    indexBelow(node["store"], plan_.stores.size());
  }

  void read(const JsonNode &node, SlotClass &slots) {
    const Circuit &circuit = plan_.circuits[indexBelow(node["circuit"], plan_.circuits.size())];
    classWires_ = circuit.nodeCount() + circuit.outputs.size();
    readKeys(node, slots);
  }

  void read(const JsonNode &node, Stage &stage) {
    names_ = plan_.variableNames();
    readItems(fewVariables(node["indices"]), names_);
    readKeys(node, stage);
  }

  const CircuitLoader &load_;
  Plan plan_;
  std::vector<std::string> names_; // Of the variables in scope.
  std::set<std::string> files_;
  // What lists of bits may still expand to, so that a short range cannot take all memory.
  size_t classWires_ = 0;
  size_t planWires_ = kMaxCircuitNodes;
};

} // namespace

Plan parsePlanJson(const formats::NamedText &file, const CircuitLoader &load,
                   std::string *version) {
  const nlohmann::json json = parseJson(file);
  const JsonNode root(json, file.name);
  checkVersion(root);
  if (std::string writer = readName(root["wavegate"]); version != nullptr)
    *version = std::move(writer);
  return PlanReader(load).run(root);
}

std::vector<CircuitFiles> listedFiles(const formats::NamedText &file) {
  const nlohmann::json json = parseJson(file);
  const JsonNode list = JsonNode(json, file.name)["circuits"];
  std::vector<CircuitFiles> files(list.length());
  for (size_t i = 0; i < files.size(); ++i)
    files[i] = readCircuitFiles(list.element(i));
  return files;
}

} // namespace wavegate::plan
