// Gives an imported circuit the signature that a program would have written for it.

#include "compiler/frontend/module.h"
#include "runtime/formats/circuit_files.h"

namespace wavegate::frontend {
namespace {

TypeSyntax spell(const plan::Type &type, SourceRange where) {
  using Kind = plan::Type::Kind;
  TypeSyntax syntax{.range = where};
  const auto setSize = [&](TypeSyntax::Kind kind, int64_t size) {
    const llvm::APInt number(64, size);
    syntax.kind = kind;
    syntax.size = Expr{.range = where, .value = number.trunc(number.getSignificantBits())};
  };
  if (type.kind == Kind::Array)
    setSize(TypeSyntax::Kind::Array, type.length.constant());
  else if (type.kind == Kind::Struct)
    syntax.kind = TypeSyntax::Kind::Struct;
  else if (type.kind == Kind::Boolean)
    syntax.kind = TypeSyntax::Kind::Boolean;
  else
    setSize(type.isSigned() ? TypeSyntax::Kind::Int : TypeSyntax::Kind::UInt, type.bits);
  for (const std::string &field : type.names)
    syntax.names.push_back({field, where});
  for (const plan::Type &part : type.parts)
    syntax.parts.push_back(spell(part, where));
  return syntax;
}

std::vector<plan::Field> numberedFields(const std::vector<formats::Port> &ports,
                                        std::string_view stem) {
  std::vector<plan::Field> fields;
  fields.reserve(ports.size());
  for (const formats::Port &port : ports)
    fields.push_back({.name = fmt::format("{}{}", stem, fields.size()),
                      .type = {.kind = plan::Type::Kind::UInt, .bits = port.width}});
  return fields;
}

/// Where each scalar of a plan's inputs or outputs starts, when they are laid out in declared
/// order.
class ScalarOffsets {
public:
  ScalarOffsets(std::span<const plan::Field> fields, size_t store) {
    for (const plan::Field &field : fields) {
      add(field.type, store, {});
      store += plan::storeCount(field.type);
    }
  }

  /// The place of each bit that the accesses connect.
  [[nodiscard]] std::vector<uint32_t> placesOf(std::span<const plan::Access> accesses) const {
    std::vector<uint32_t> places;
    for (const plan::Access &access : accesses)
      for (const uint32_t bit : access.bits)
        places.push_back(offsets_.at({access.store, access.position}) + bit);
    return places;
  }

private:
  void add(const plan::Type &type, size_t store, std::vector<plan::Formula> position) {
    if (type.isScalar()) {
      offsets_[{store, std::move(position)}] = std::exchange(bits_, bits_ + type.bits);
    } else if (type.kind == plan::Type::Kind::Array) {
      position.emplace_back();
      for (int64_t i = 0; i < type.length.constant(); ++i) {
        position.back() = plan::Affine(i);
        add(type.parts[0], store, position);
      }
    } else {
      for (size_t i = 0; i < type.parts.size(); store += plan::storeCount(type.parts[i++]))
        add(type.parts[i], store, position);
    }
  }

  std::map<std::pair<size_t, std::vector<plan::Formula>>, uint32_t> offsets_;
  uint32_t bits_ = 0;
};

/// The circuit of a plan of one slot, with its inputs and outputs in the order of the plan's types.
plan::Circuit inDeclaredOrder(const plan::Plan &typed) {
  const plan::SlotClass &slot = typed.stages[0].classes[0];
  const std::vector<uint32_t> inputs = ScalarOffsets(typed.inputs, 0).placesOf(slot.reads);
  const std::vector<uint32_t> outputs =
      ScalarOffsets(typed.outputs, plan::storeCount(typed.inputs)).placesOf(slot.writes);
  const plan::Circuit &given = typed.circuits[slot.circuit];
  const auto moved = [&](plan::Literal literal) {
    return literal.isConstant() || literal.node() >= given.firstGateNode()
               ? literal
               : plan::Circuit::input(inputs[literal.node() - 1]).invertedIf(literal.inverted());
  };
  plan::Circuit result = given;
  for (plan::Gate &gate : result.gates)
    gate = {gate.kind, moved(gate.left), moved(gate.right)};
  for (size_t i = 0; i < outputs.size(); ++i)
    result.outputs[outputs[i]] = moved(given.outputs[i]);
  return result;
}

} // namespace

Function importCircuit(const std::filesystem::path &path, const Name &name) {
  formats::Netlist netlist = formats::loadCircuit(path);
  std::vector<plan::Field> inputs = numberedFields(netlist.inputs, "in");
  std::vector<plan::Field> outputs = numberedFields(netlist.outputs, "out");
  std::shared_ptr<const plan::Plan> typed;
  if (!netlist.isPositional) {
    typed = std::make_shared<const plan::Plan>(formats::planOf(std::move(netlist)));
    netlist = {};
    netlist.circuit = inDeclaredOrder(*typed);
    inputs = typed->inputs;
    outputs = typed->outputs;
  }
  if (outputs.empty())
    fail(Fault::Input, "{} has no outputs", path.string());

  plan::Type result{.kind = plan::Type::Kind::Struct};
  for (const plan::Field &field : outputs) {
    result.names.push_back(field.name);
    result.parts.push_back(field.type);
  }
  Function function{
      .head = {name, spell(outputs.size() == 1 ? result.parts[0] : result, name.range)}};
  // No program can write these names, so none of them clashes with the function's.
  for (const plan::Field &field : inputs)
    function.parameters.push_back({{fmt::format("#{}", function.parameters.size()), name.range},
                                   spell(field.type, name.range)});
  function.body.range = name.range;
  function.circuit = std::make_shared<const plan::Circuit>(std::move(netlist.circuit));
  function.circuitPlan = std::move(typed);
  return function;
}

} // namespace wavegate::frontend
