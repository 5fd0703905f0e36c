#include "compiler/compile.h"

#include "compiler/analysis/analysis.h"
#include "compiler/analysis/wraps.h"
#include "compiler/circuit/rewrite.h"
#include "compiler/emit/hoist.h"
#include "compiler/emit/keep.h"
#include "compiler/emit/stages.h"
#include "compiler/frontend/ast.h"
#include "compiler/frontend/out_of_memory.h"
#include "compiler/ir/clean_up.h"
#include "compiler/lowering/lower.h"
#include "compiler/simplify/simplify.h"

#include <llvm/Support/raw_ostream.h>

namespace wavegate::compiler {
namespace {

using frontend::unlessOutOfMemory;

struct Analysed {
  std::unique_ptr<grid::Unit> unit;
  grid::Ranges entry;
};

/// The ranges that size the circuits are quick to find, and one wrap that they cannot rule out
/// blurs all that follows it. So the stores that they leave in doubt get closer looks, each slower
/// than the last. None of those changes the plan.
void refuseWraps(const frontend::Program &program, grid::Wraps suspects,
                 frontend::Diagnostics &diagnostics) {
  enum class Look : uint8_t { Clamped, Tight, InOrder };
  bool hasLoops = false;
  for (const Look look : {Look::Clamped, Look::Tight, Look::InOrder}) {
    if (suspects.empty() || (look == Look::InOrder && !hasLoops))
      break;
    const lowering::Probe probe{suspects, look == Look::InOrder};
    const std::unique_ptr<grid::Unit> unit = lowering::lower(program, {}, diagnostics, &probe);
    hasLoops = llvm::any_of(unit->grids, [](const grid::Grid &each) { return each.isLoop; });
    unit->seeksTightRanges = look != Look::Clamped;
    grid::removeDeadCode(*unit);
    grid::pinNarrowings(*unit);
    grid::cleanUp(*unit);
    suspects = grid::findWraps(*unit, grid::narrowStores(*unit), true);
  }
  grid::refuseWraps(suspects, diagnostics);
}

/// How a loop is best rolled shows only in the ranges, so such a program is lowered again.
Analysed lowerAndAnalyse(const frontend::Program &program, frontend::Diagnostics &diagnostics,
                         Effort effort) {
  for (grid::LoopAdvice advice;;) {
    std::unique_ptr<grid::Unit> unit = lowering::lower(program, advice, diagnostics);
    grid::cleanUp(*unit);
    grid::Ranges entry = grid::narrowStores(*unit);
    if (grid::adviseOnLoops(*unit, advice))
      continue;
    if (program.refusesWraps)
      refuseWraps(program, grid::findWraps(*unit, entry, false), diagnostics);
    if (effort == Effort::Full) {
      simplify::carryDifferences(*unit);
      simplify::applyAlgebra(*unit, entry);
    }
    return {std::move(unit), std::move(entry)};
  }
}

emit::Draft emptyPlan(const frontend::Program &program, const grid::Unit &unit) {
  emit::Draft plan{{.program = program.name.text,
                    .sizes = unit.sizes,
                    .constants = program.defined,
                    .requirements = unit.requirements,
                    .filling = program.filling,
                    .inputs = program.inputs,
                    .outputs = program.outputs}};
  for (const grid::Table &table : unit.tables)
    plan.tables.push_back(table.entries);
  for (const grid::Store &store : unit.stores)
    plan.stores.push_back(store.layout);
  return plan;
}

emit::Draft draftPlan(const frontend::Program &program, frontend::Diagnostics &diagnostics,
                      Effort effort, bool tracesLines) {
  const auto [unit, entry] = lowerAndAnalyse(program, diagnostics, effort);
  grid::formWavefronts(*unit);
  grid::splitByWidth(*unit);
  emit::Draft plan = emptyPlan(program, *unit);
  plan.tracesLines = tracesLines;
  emit::addStages(*unit, entry, effort == Effort::Full, plan);
  emit::keepResults(plan);
  if (effort == Effort::Full) {
    emit::LabelBudget budget;
    emit::hoistInvariants(*unit, plan, budget);
    emit::separateOwnWork(*unit, plan, budget);
  }
  emit::hoistAcrossSlices(plan);
  emit::removeUnusedCircuits(plan);
  emit::removeUnusedStores(plan);
  plan::verify(plan);
  return plan;
}

} // namespace

plan::Plan compile(const frontend::Program &program, frontend::Diagnostics &diagnostics,
                   Effort effort) {
  return unlessOutOfMemory([&] { return draftPlan(program, diagnostics, effort, false); });
}

Trace trace(const frontend::Program &program, frontend::Diagnostics &diagnostics, Effort effort) {
  emit::Draft draft =
      unlessOutOfMemory([&] { return draftPlan(program, diagnostics, effort, true); });
  Trace result;
  for (const auto [circuit, lines] : llvm::zip_equal(draft.circuits, draft.gateLines)) {
    std::map<uint32_t, uint32_t> &ands = result.andsByLine.emplace_back();
    for (const auto [gate, line] : llvm::zip_equal(circuit.gates, lines))
      if (gate.kind == plan::GateKind::And)
        ++ands[line];
  }
  result.plan = std::move(draft);
  result.text = diagnostics.sourceText({program.name.range.source, 0, UINT32_MAX});
  return result;
}

std::string emitLlvm(const frontend::Program &program, frontend::Diagnostics &diagnostics,
                     Effort effort) {
  return unlessOutOfMemory([&] {
    std::string text;
    llvm::raw_string_ostream stream(text);
    const Analysed analysed = lowerAndAnalyse(program, diagnostics, effort);
    grid::removeLines(analysed.unit->module);
    analysed.unit->module.print(stream, nullptr);
    return text;
  });
}

plan::Circuit shrink(const plan::Circuit &circuit) {
  std::vector<uint32_t> marked;
  std::vector<uint32_t> lines;
  return unlessOutOfMemory([&] { return circuit::rewrite(circuit, marked, lines); });
}

} // namespace wavegate::compiler
