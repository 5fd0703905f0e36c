// Reads plan.json. It checks the form of each value; verify() checks how they fit together.
#include "runtime/plan/files/json_node.h"
#include "runtime/plan/files/plan_json.h"
#include "runtime/values/lines.h"

#include <set>

namespace wavegate::plan {
namespace {

using Kind = Type::Kind;

nlohmann::json parseJson(const formats::NamedText &file) {
  if (const auto excess = excessOf(file.text, kPlanJsonLimits))
    fail(Fault::Input, "{}: {}", file.name, *excess);
  try {
    return nlohmann::json::parse(file.text);
  } catch (const nlohmann::json::parse_error &error) {
    const auto [line, column] = values::positionOf(file.text, std::max<size_t>(error.byte, 1) - 1);
    fail(Fault::Input, "{}:{}:{}: {}", file.name, line, column,
         error.byte > file.text.size() ? "the JSON is cut short" : "this is not valid JSON");
  } catch (const nlohmann::json::out_of_range &) {
    fail(Fault::Input, "{}: a number is too large", file.name);
  }
}

void checkFormatName(const JsonNode &root) {
  if (!root.has("format") || !root["format"].isText() || root["format"].text() != kPlanFormatName)
    root.refuse(
        fmt::format("this is not a plan: its \"format\" is not {}", quote(kPlanFormatName)));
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

Party readParty(const JsonNode &node) {
  for (const Party party : {Party::Alice, Party::Bob})
    if (node.text() == keyOf(party))
      return party;
  node.refuse(R"(expected "alice" or "bob")");
}

Pace readPace(const JsonNode &node) {
  for (const Pace pace : {Pace::Slice, Pace::Serial, Pace::Ahead})
    if (node.text() == keyOf(pace))
      return pace;
  node.refuse(R"(expected "slice", "serial" or "ahead")");
}

/// Each expression takes memory for every variable, however short its text.
JsonNode fewVariables(JsonNode list) {
  constexpr size_t kMaxVariables = 256;
  if (list.length() > kMaxVariables)
    list.refuse(fmt::format("there are more than {} of them", kMaxVariables));
  return list;
}

Size readSize(const JsonNode &node) {
  node.allowOnly({"name", "max"});
  return {readName(node["name"]), node["max"].integer<int64_t>()};
}

Table readIntegers(const JsonNode &node) { return node.each(&JsonNode::integer<int64_t>); }

class PlanReader {
public:
  Plan run(const JsonNode &root, const CircuitLoader &load) && {
    root.allowOnly({"format", "version", "wavegate", "program", "sizes", "constants",
                    "requirements", "filling", "inputs", "outputs", "tables", "stores", "circuits",
                    "stages", "figures"});
    plan_.program = readName(root["program"]);
    plan_.sizes = fewVariables(root["sizes"]).each(readSize);
    names_ = plan_.variableNames();
    for (const std::string &name : root["constants"].keys())
      plan_.constants[name] = root["constants"][name].integer<int64_t>();
    if (root.has("requirements"))
      plan_.requirements = each(root["requirements"], &PlanReader::requirement);
    if (root.has("filling"))
      plan_.filling = static_cast<char>(root["filling"].integer<uint8_t>());
    plan_.inputs = each(root["inputs"], &PlanReader::field);
    plan_.outputs = each(root["outputs"], &PlanReader::field);
    plan_.tables = root["tables"].each(readIntegers);
    plan_.stores = interfaceStores(plan_.inputs, plan_.outputs);
    for (Store &own : each(root["stores"], &PlanReader::store))
      plan_.stores.push_back(std::move(own));
    plan_.circuits =
        root["circuits"].each([&](const JsonNode &node) { return circuit(node, load); });
    plan_.stages = each(root["stages"], &PlanReader::stage);
    return std::move(plan_);
  }

private:
  template <typename Item>
  std::vector<Item> each(const JsonNode &list, Item (PlanReader::*read)(const JsonNode &)) {
    return list.each([&](const JsonNode &node) { return (this->*read)(node); });
  }

  Affine affine(const JsonNode &node) {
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
    return *result;
  }

  Piece piece(const JsonNode &node) { return each(node, &PlanReader::affine); }

  Bounds bounds(const JsonNode &node) {
    if (node.length() != 2)
      node.refuse("expected a lowest and a highest index");
    return {affine(node.element(0)), affine(node.element(1))};
  }

  Type type(const JsonNode &node, size_t depth) {
    if (depth > kMaxTypeDepth)
      node.refuse(fmt::format("types nest more than {} deep", kMaxTypeDepth));
    node.allowOnly({"kind", "bits", "hexadecimal", "tuple", "members", "letters", "length",
                    "element", "fields"});
    const auto *kind = std::ranges::find(kTypeKindKeys, node["kind"].text());
    if (kind == kTypeKindKeys.end())
      node["kind"].refuse(fmt::format("{} is not a kind of type", quote(node["kind"].text())));
    Type result{.kind = static_cast<Kind>(kind - kTypeKindKeys.begin()),
                .isHexadecimal = node.has("hexadecimal") && node["hexadecimal"].boolean(),
                .isTuple = node.has("tuple") && node["tuple"].boolean()};
    if (result.isScalar())
      result.bits = node["bits"].integer<uint32_t>();
    if (result.kind == Kind::Enum)
      result.names = node["members"].each(readName);
    if (result.kind == Kind::Alphabet)
      result.letters = node["letters"].text();
    if (result.kind == Kind::Array) {
      result.length = affine(node["length"]);
      result.parts.push_back(type(node["element"], depth + 1));
    }
    if (result.kind == Kind::Struct) {
      result.parts = node["fields"].each([&](const JsonNode &member) {
        member.allowOnly({"name", "type"});
        result.names.push_back(readName(member["name"]));
        return type(member["type"], depth + 1);
      });
    }
    return result;
  }

  Field field(const JsonNode &node) {
    node.allowOnly({"name", "party", "type"});
    return {readName(node["name"]), readParty(node["party"]), type(node["type"], 0)};
  }

  Store store(const JsonNode &node) {
    node.allowOnly({"name", "bits", "shape", "window", "known_by"});
    return {readName(node["name"]), node["bits"].integer<uint32_t>(),
            each(node["shape"], &PlanReader::bounds),
            node.has("window") ? node["window"].integer<uint32_t>() : 0,
            node.has("known_by") ? std::optional(readParty(node["known_by"])) : std::nullopt};
  }

  Circuit circuit(const JsonNode &node, const CircuitLoader &load) {
    node.allowOnly({"file", "format_file", "digest"});
    const CircuitFiles files = readCircuitFiles(node);
    if (!files_.insert(files.circuit).second || !files_.insert(files.format).second)
      node.refuse("a file is listed twice");
    Circuit result = load(files);
    if (circuitDigest(result) != node["digest"].text())
      node.refuse(fmt::format("{} or {} is damaged or belongs to another plan: the digest differs",
                              files.circuit, files.format));
    return result;
  }

  Formula::Node formulaNode(const JsonNode &node) {
    if (node.isText())
      return {.term = affine(node)};
    const std::string name = node.element(0).text();
    const std::optional<Formula::Op> op = formulaOpNamed(name);
    if (!op)
      node.refuse(fmt::format("{} is not an operation", quote(name)));
    const size_t operands = operandCount(*op);
    if (const size_t numbers = operands + hasImmediate(*op); node.length() != 1 + numbers)
      node.refuse(fmt::format("{} takes {} numbers", quote(name), numbers));
    Formula::Node result{.op = *op};
    for (size_t k = 0; k < operands; ++k)
      result.operands[k] = node.element(1 + k).integer<uint32_t>();
    if (hasImmediate(*op))
      result.immediate = node.element(1 + operands).integer<uint32_t>();
    return result;
  }

  Requirement requirement(const JsonNode &node) {
    node.allowOnly({"text", "holds"});
    return {readName(node["text"]), formula(node["holds"])};
  }

  Formula formula(const JsonNode &node) {
    if (node.isText())
      return affine(node);
    Formula result;
    result.nodes = each(node, &PlanReader::formulaNode);
    return result;
  }

  std::vector<uint32_t> bits(const JsonNode &node) {
    std::optional<std::vector<uint32_t>> result =
        parseBits(node.text(), std::min(classWires_, planWires_));
    if (!result)
      node.refuse(
          R"(expected numbers such as "0-7,9", and no more than the circuit has wires for)");
    classWires_ -= result->size();
    planWires_ -= result->size();
    return std::move(*result);
  }

  Access access(const JsonNode &node) {
    node.allowOnly({"store", "at", "bits"});
    return {indexBelow(node["store"], plan_.stores.size()), each(node["at"], &PlanReader::formula),
            bits(node["bits"])};
  }

  PublicInput publicInput(const JsonNode &node) {
    node.allowOnly({"value", "bits"});
    return {formula(node["value"]), bits(node["bits"])};
  }

  static size_t indexBelow(const JsonNode &node, size_t count) {
    const auto index = node.integer<uint32_t>();
    if (index >= count)
      node.refuse(
          fmt::format("number {} does not exist: the plan has {}, counted from 0", index, count));
    return index;
  }

  SlotClass slotClass(const JsonNode &node) {
    node.allowOnly(
        {"name", "region", "lag", "circuit", "reads", "publics", "writes", "call_results"});
    const size_t number = indexBelow(node["circuit"], plan_.circuits.size());
    classWires_ = plan_.circuits[number].nodeCount() + plan_.circuits[number].outputs.size();
    return {readName(node["name"]),
            each(node["region"], &PlanReader::piece),
            node["lag"].integer<int64_t>(),
            number,
            each(node["reads"], &PlanReader::access),
            each(node["publics"], &PlanReader::publicInput),
            each(node["writes"], &PlanReader::access),
            bits(node["call_results"])};
  }

  Band band(const JsonNode &node) {
    node.allowOnly({"form", "low", "high"});
    return {affine(node["form"]),
            {node["low"].integer<int64_t>(), node["high"].integer<int64_t>()}};
  }

  Stage stage(const JsonNode &node) {
    node.allowOnly({"name", "indices", "domain", "schedule", "joins", "step", "pace", "band",
                    "computed_by", "form", "classes"});
    Stage result{readName(node["name"]), fewVariables(node["indices"]).each(readName)};
    names_ = plan_.variableNames();
    result.domain = each(node["domain"], &PlanReader::bounds);
    result.schedule = readIntegers(node["schedule"]);
    names_ = plan_.variableNames(&result);
    result.joins = node.has("joins") && node["joins"].boolean();
    result.step = node.has("step") ? node["step"].integer<uint32_t>() : 0;
    result.pace = node.has("pace") ? readPace(node["pace"]) : Pace::Slice;
    if (node.has("band"))
      result.band = band(node["band"]);
    if (node.has("computed_by"))
      result.computedBy = readParty(node["computed_by"]);
    if (node.has("form"))
      result.form = readName(node["form"]);
    result.classes = each(node["classes"], &PlanReader::slotClass);
    return result;
  }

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
  checkFormatName(root);
  checkVersion(root);
  if (std::string writer = readName(root["wavegate"]); version != nullptr)
    *version = std::move(writer);
  return PlanReader().run(root, load);
}

std::vector<CircuitFiles> listedFiles(const formats::NamedText &file) {
  const nlohmann::json json = parseJson(file);
  const JsonNode root(json, file.name);
  checkFormatName(root);
  return root["circuits"].each(readCircuitFiles);
}

} // namespace wavegate::plan
