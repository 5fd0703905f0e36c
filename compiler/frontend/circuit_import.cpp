// Gives an imported circuit the signature that a program would have written for it.

#include "compiler/frontend/module.h"
#include "runtime/formats/circuit_files.h"
#include "runtime/plan/files/flatten.h"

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

} // namespace

Function importCircuit(const std::filesystem::path &path, const Name &name) {
  formats::Netlist netlist = formats::loadCircuit(path);
  std::vector<plan::Field> inputs = numberedFields(netlist.inputs, "in");
  std::vector<plan::Field> outputs = numberedFields(netlist.outputs, "out");
  if (!netlist.isPositional) {
    // Flattening the circuit's plan puts its wires in the order of that plan's types.
    const plan::Plan typed = formats::planOf(std::move(netlist));
    netlist = plan::flatten(typed, {});
    inputs = typed.inputs;
    outputs = typed.outputs;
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
  return function;
}

} // namespace wavegate::frontend
