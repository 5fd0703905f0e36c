#include "compiler/emit/draft.h"

#include "compiler/ir/printer.h"

#include <fmt/format.h>

namespace wavegate::emit {
namespace {

/// A formula that is not affine lists its nodes, as in "{i; j; mul 0 1}".
std::string formatFormula(const plan::Formula &formula, std::span<const std::string> names) {
  if (const plan::Affine *affine = formula.affine())
    return affine->format(names);
  std::vector<std::string> nodes;
  for (const plan::Formula::Node &node : formula.nodes) {
    if (node.op == plan::Formula::Op::Term) {
      nodes.push_back(node.term.format(names));
      continue;
    }
    nodes.push_back(
        fmt::format("{} {}{}", nameOf(node.op),
                    fmt::join(std::span(node.operands).first(operandCount(node.op)), " "),
                    hasImmediate(node.op) ? fmt::format(" #{}", node.immediate) : ""));
  }
  return fmt::format("{{{}}}", fmt::join(nodes, "; "));
}

std::string formatAccess(const char *verb, const plan::Access &access, const Draft &plan,
                         std::span<const std::string> names) {
  std::string position;
  for (const plan::Formula &index : access.position)
    position += fmt::format("[{}]", formatFormula(index, names));
  return fmt::format("    {} {}{}\n", verb, plan.stores[access.store].name, position);
}

std::string formatClass(const plan::SlotClass &slots, const Draft &plan,
                        std::span<const std::string> names) {
  std::string text = fmt::format("  class {} {}: circuit {}, {} AND{}\n", slots.name,
                                 grid::formatPieces(slots.region, names), slots.circuit,
                                 plan.circuits[slots.circuit].andCount(),
                                 slots.lag == 0 ? "" : fmt::format(", lag {}", slots.lag));
  for (const plan::Access &read : slots.reads)
    text += formatAccess("reads", read, plan, names);
  for (const plan::PublicInput &input : slots.publics)
    text += fmt::format("    public {}\n", formatFormula(input.value, names));
  for (const plan::Access &write : slots.writes)
    text += formatAccess("writes", write, plan, names);
  return text;
}

std::string formatStage(const plan::Stage &stage, const Draft &plan) {
  const std::vector<std::string> names = plan.variableNames(&stage);
  std::string text = fmt::format("\nstage {}{}: slice {}, step {}", stage.name,
                                 grid::formatBox(stage.domain, stage.indices, names),
                                 grid::formatSchedule(stage.schedule, stage.indices), stage.step);
  if (stage.pace != plan::Pace::Slice)
    text += fmt::format(", {}", keyOf(stage.pace));
  if (stage.joins)
    text += ", joins the stage before";
  if (stage.computedBy)
    text += fmt::format(", computed by {}", plan::nameOf(*stage.computedBy));
  text += '\n';
  for (const plan::SlotClass &slots : stage.classes)
    text += formatClass(slots, plan, names);
  return text;
}

} // namespace

Draft startDraft(const frontend::Program &program, const grid::Unit &unit, bool tracesLines) {
  Draft plan{{.program = program.name.text,
              .sizes = unit.sizes,
              .constants = program.defined,
              .requirements = unit.requirements,
              .filling = program.filling,
              .inputs = program.inputs,
              .outputs = program.outputs},
             tracesLines};
  for (const grid::Table &table : unit.tables)
    plan.tables.push_back(table.entries);
  for (const grid::Store &store : unit.stores)
    plan.stores.push_back(store.layout);
  return plan;
}

std::string print(const Draft &plan) {
  std::string text;
  const std::vector<std::string> sizeNames = plan.variableNames();
  for (const plan::Store &store : plan.stores)
    text += fmt::format("store {}\n", grid::formatStore(store, sizeNames));
  for (size_t i = 0; i < plan.circuits.size(); ++i) {
    const plan::Circuit &circuit = plan.circuits[i];
    text += fmt::format("circuit {}: {} in, {} out, {} AND, {} XOR\n", i, circuit.inputCount,
                        circuit.outputs.size(), circuit.andCount(),
                        circuit.gates.size() - circuit.andCount());
  }
  for (const plan::Stage &stage : plan.stages)
    text += formatStage(stage, plan);
  return text;
}

} // namespace wavegate::emit
