#include "compiler/compile.h"

#include "compiler/circuit/rewrite.h"
#include "compiler/emit/hoist.h"
#include "compiler/emit/keep.h"
#include "compiler/emit/stages.h"
#include "compiler/frontend/ast.h"
#include "compiler/grid/analysis.h"
#include "compiler/lowering/lower.h"
#include "compiler/simplify/simplify.h"

#include <llvm/Support/raw_ostream.h>

namespace wavegate::compiler {
namespace {

struct Analysed {
  std::unique_ptr<grid::Unit> unit;
  grid::Ranges entry;
};

/// How a loop is best rolled shows only in the ranges, so such a program is lowered again.
Analysed lowerAndAnalyse(const frontend::Program &program, frontend::Diagnostics &diagnostics,
                         Effort effort) {
  for (grid::LoopAdvice advice;;) {
    std::unique_ptr<grid::Unit> unit = lowering::lower(program, advice, diagnostics);
    lowering::optimize(*unit);
    grid::Ranges entry = grid::narrowStores(*unit);
    if (grid::adviseOnLoops(*unit, advice))
      continue;
    grid::warnOfWraps(*unit, entry, diagnostics);
    if (effort == Effort::Full) {
      simplify::carryDifferences(*unit);
      simplify::applyAlgebra(*unit, entry);
    }
    return {std::move(unit), std::move(entry)};
  }
}

plan::Plan emptyPlan(const frontend::Program &program, const grid::Unit &unit) {
  plan::Plan plan{program.name.text, unit.sizes, program.defined, program.inputs, program.outputs};
  for (const grid::Table &table : unit.tables)
    plan.tables.push_back(table.entries);
  for (const grid::Store &store : unit.stores)
    plan.stores.push_back(store.layout);
  return plan;
}

} // namespace

plan::Plan compile(const frontend::Program &program, frontend::Diagnostics &diagnostics,
                   Effort effort) {
  const auto [unit, entry] = lowerAndAnalyse(program, diagnostics, effort);
  grid::formWavefronts(*unit);
  grid::splitByWidth(*unit);
  plan::Plan plan = emptyPlan(program, *unit);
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

std::string emitLlvm(const frontend::Program &program, frontend::Diagnostics &diagnostics,
                     Effort effort) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  lowerAndAnalyse(program, diagnostics, effort).unit->module.print(stream, nullptr);
  return text;
}

plan::Circuit shrink(const plan::Circuit &circuit) {
  std::vector<uint32_t> marked;
  return circuit::rewrite(circuit, marked);
}

} // namespace wavegate::compiler
