#include "compiler/compile.h"

#include "compiler/circuit/blast.h"
#include "compiler/circuit/rewrite.h"
#include "compiler/emit/extract.h"
#include "compiler/emit/keep.h"
#include "compiler/emit/liveness.h"
#include "compiler/frontend/ast.h"
#include "compiler/grid/analysis.h"
#include "compiler/lowering/lower.h"

#include <llvm/Support/raw_ostream.h>

namespace wavegate::compiler {
namespace {

std::unique_ptr<grid::Unit> lowerAndOptimize(const frontend::Program &program,
                                             frontend::Diagnostics &diagnostics) {
  std::unique_ptr<grid::Unit> unit = lowering::lower(program, diagnostics);
  lowering::optimize(*unit);
  return unit;
}

/// The entry function's netlist, and then those of each grid's classes.
std::vector<circuit::Netlist> blast(grid::Unit &unit) {
  std::vector<circuit::Netlist> netlists;
  netlists.push_back(circuit::blastEntry(unit, grid::narrowStores(unit)));
  for (const grid::Grid &grid : unit.grids)
    for (const grid::SlotClass &slots : grid.classes)
      netlists.push_back(circuit::blastSlots(unit, slots));
  return netlists;
}

plan::Plan emptyPlan(const frontend::Program &program, const grid::Unit &unit) {
  plan::Plan plan{program.name.text, unit.sizes, program.defined, program.inputs, program.outputs};
  for (const grid::Table &table : unit.tables)
    plan.tables.push_back(table.entries);
  for (const grid::Store &store : unit.stores)
    plan.stores.push_back(store.layout);
  return plan;
}

/// The code before each grid, the grid, and last the code after all grids, less whatever is dead.
void addStages(const grid::Unit &unit, std::span<circuit::Netlist> netlists, plan::Plan &plan) {
  auto phases = emit::extractPhases(netlists[0], unit.grids.size() + 1, plan);
  const auto addPhase = [&](std::optional<plan::SlotClass> &slot, const std::string &name) {
    if (!slot)
      return;
    slot->name = "slot";
    slot->region = {{}};
    plan.stages.push_back({.name = name});
    plan.stages.back().classes.push_back(std::move(*slot));
  };
  auto netlist = netlists.begin();
  for (size_t i = 0; i < unit.grids.size(); ++i) {
    const grid::Grid &grid = unit.grids[i];
    addPhase(phases[i], "before." + grid.name);
    plan::Stage stage{grid.name, grid.indices, grid.domain, grid.schedule};
    for (const grid::SlotClass &source : grid.classes) {
      if (std::optional<plan::SlotClass> slots = emit::extractPhases(*++netlist, 1, plan)[0]) {
        slots->name = source.name;
        slots->region = source.region.pieces(unit.everywhere(grid.domain),
                                             unit.sizes.size() + grid.domain.size());
        stage.classes.push_back(std::move(*slots));
      }
    }
    if (!stage.classes.empty())
      plan.stages.push_back(std::move(stage));
  }
  addPhase(phases.back(), "output");
}

} // namespace

plan::Plan compile(const frontend::Program &program, frontend::Diagnostics &diagnostics) {
  const std::unique_ptr<grid::Unit> unit = lowerAndOptimize(program, diagnostics);
  std::vector<circuit::Netlist> netlists = blast(*unit);
  // Liveness comes before stages are cut, so that a dead wire costs neither gates nor memory.
  const auto inputs = static_cast<int64_t>(plan::storeCount(program.inputs));
  const auto outputs = static_cast<int64_t>(plan::storeCount(program.outputs));
  emit::removeDeadWrites(netlists, {inputs, inputs + outputs - 1});
  plan::Plan plan = emptyPlan(program, *unit);
  addStages(*unit, netlists, plan);
  emit::keepResults(plan);
  emit::removeUnusedStores(plan);
  plan::verify(plan);
  return plan;
}

std::string emitLlvm(const frontend::Program &program, frontend::Diagnostics &diagnostics) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  lowerAndOptimize(program, diagnostics)->module.print(stream, nullptr);
  return text;
}

plan::Circuit shrink(const plan::Circuit &circuit) {
  std::vector<uint32_t> marked;
  return circuit::rewrite(circuit, marked);
}

} // namespace wavegate::compiler
