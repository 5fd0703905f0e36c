// Every pass, in order. Both parties compile and compare digests, so a pass may depend only on the
// program and the options: a search is bounded by a budget of work, and never by time.
#include "compiler/compile.h"

#include "compiler/circuit/gate_limit.h"
#include "compiler/circuit/netlists.h"
#include "compiler/circuit/rewrite.h"
#include "compiler/emit/hoist.h"
#include "compiler/emit/keep.h"
#include "compiler/emit/liveness.h"
#include "compiler/emit/shorten_steps.h"
#include "compiler/emit/stages.h"
#include "compiler/frontend/out_of_memory.h"
#include "compiler/ir/clean_up.h"
#include "compiler/ir/printer.h"
#include "compiler/lowering/probes.h"
#include "compiler/simplify/simplify.h"
#include "runtime/plan/guards.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace wavegate::compiler {
namespace {

using frontend::unlessOutOfMemory;

/// What the passes work on: first the unit, then its netlists, and last the plan.
struct Work {
  const frontend::Program &program;
  frontend::Diagnostics &diagnostics;
  Effort effort;
  plan::Goal goal = plan::Goal::Size;
  bool tracesLines = false;
  std::map<unsigned, std::string> *unrolledLoops = nullptr;

  grid::LoopAdvice advice;
  std::unique_ptr<grid::Unit> unit;
  std::optional<grid::Ranges> entryRanges;
  circuit::Netlists netlists;
  emit::Draft plan;
  emit::LabelBudget labels;
};

struct Pass {
  std::string_view name;
  Effort effort; ///< The least at which it runs.
  void (*run)(Work &);
  bool isForDepth = false; ///< Only a shallow plan needs it.
};

void lowerProgram(Work &w) {
  w.entryRanges.reset();
  w.unit.reset();
  w.unit = lowering::lower(w.program, w.advice, w.diagnostics);
  for (const auto &[where, reason] : w.unit->unrolledLoops)
    if (w.unrolledLoops != nullptr && where.source == w.program.name.range.source)
      w.unrolledLoops->emplace(w.diagnostics.lineOf(where), reason);
}

void findRanges(Work &w) { w.entryRanges = grid::narrowStores(*w.unit); }

/// A cheat could give any bits for its own work.
void separateOwnWork(Work &w) {
  if (!w.program.isActive)
    emit::separateOwnWork(*w.unit, w.plan, w.labels);
}

/// Their gates count for the program's first line.
void guardInputs(Work &w) {
  plan::guardInputs(w.plan);
  for (const plan::Circuit &circuit : std::span(w.plan.circuits).subspan(w.plan.gateLines.size()))
    w.plan.gateLines.emplace_back(circuit.gates.size(), w.diagnostics.lineOf(w.program.name.range));
}

void followLoopAdvice(Work &w) {
  while (grid::adviseOnLoops(*w.unit, w.advice)) {
    lowerProgram(w);
    grid::cleanUp(*w.unit);
    findRanges(w);
  }
}

void refuseWraps(Work &w) {
  if (w.program.refusesWraps)
    lowering::refuseWraps(w.program, *w.unit, *w.entryRanges, w.diagnostics);
}

void makeGates(Work &w) {
  w.plan = emit::startDraft(w.program, *w.unit, w.tracesLines);
  w.netlists = circuit::blast(*w.unit, *w.entryRanges, w.goal);
}

using enum Effort;
constexpr bool kForDepth = true;

// clang-format off
constexpr auto kPasses = std::to_array<Pass>({
  // ON THE GRID IR.
  // Unrolls all but grids and long loops, sorts positions into classes, and schedules.
  {"lower", Plain, lowerProgram},
  // Before the ranges, which would otherwise treat equal values as unrelated.
  {"clean-up", Plain, [](Work &w) { grid::cleanUp(*w.unit); }},
  // Every later pass rests on the ranges.
  {"ranges", Plain, findRanges},
  // How a loop is best rolled shows only in the ranges, so the three passes above may run again.
  {"loop-advice", Plain, followLoopAdvice},
  // Before any rewrite, while each store still stands where the source has it.
  {"refuse-wraps", Plain, refuseWraps},
  // Before the algebra, since it needs each recurrence as it is written.
  {"differences", Full, [](Work &w) { simplify::carryDifferences(*w.unit); }},
  // After the differences, which save more, and which a saturated wire would rule out.
  {"thresholds", Full, [](Work &w) { simplify::saturateAtThresholds(*w.unit, *w.entryRanges); }},
  // The last pass that changes the code of a small plan's slots.
  {"algebra", Full, [](Work &w) { simplify::applyAlgebra(*w.unit, *w.entryRanges); }},
  // After the algebra, which would undo it.
  {"regroup", Full, [](Work &w) { simplify::regroupByParty(*w.unit, *w.entryRanges); }},
  // After the algebra, which leaves each constant where it takes the fewest gates.
  {"early-constants", Full, [](Work &w) { simplify::addConstantsEarly(*w.unit); }, kForDepth},
  // After the rewrites, which add grids and change reads.
  {"wavefronts", Plain, [](Work &w) { grid::formWavefronts(*w.unit); }},
  // After the wavefronts, which show what can run ahead, and while each class has its own code.
  {"extreme-trees", Full, [](Work &w) { simplify::formExtremeTrees(*w.unit, *w.entryRanges); }, kForDepth},
  // Last on the grid IR, since it multiplies the classes that every other pass would visit.
  {"split-by-width", Plain, [](Work &w) { grid::splitByWidth(*w.unit); }},

  // ON NETLISTS.
  // The stores and the classes are settled, so each class becomes gates once.
  {"gates", Plain, makeGates},
  // Before the searches and the stages, so that a dead wire costs no time, gates or memory.
  {"dead-writes", Plain, [](Work &w) { emit::removeDeadWrites(w.netlists.all, w.plan); }},
  // Before synthesis, which takes what the tables give as its inputs.
  {"pair-tables", Full, [](Work &w) { circuit::factorPairTables(w.netlists, *w.unit, w.plan); }},
  // Needs the ranges of the wires that a slot reads, which a plan does not keep.
  {"small-slots", Full, [](Work &w) { circuit::synthesiseSmallSlots(w.netlists, *w.unit, w.goal); }},

  // ON THE PLAN.
  // Cuts the netlists wherever a grid runs.
  {"stages", Plain, [](Work &w) { emit::addStages(*w.unit, std::exchange(w.netlists, {}), w.plan); }},
  // Before any gates move, so that the moves are weighed on the final counts.
  {"cut-rewriting", Plain, [](Work &w) { emit::rewriteCircuits(w.plan); }},
  // Before the moves, which take a store with a window to be read only in its own wavefront.
  {"keep-results", Plain, [](Work &w) { emit::keepResults(w.plan); }},
  // Before own work: what needs only one index often needs only one party's input.
  {"invariants", Full, [](Work &w) { emit::hoistInvariants(*w.unit, w.plan, w.labels); }},
  // Spends the labels that the invariants leave.
  {"own-work", Full, separateOwnWork},
  // After own work, which settles who computes each store.
  {"copies", Full, [](Work &w) { emit::removeCopies(w.plan); }},
  // Before the next, since what runs ahead is kept only for its own slice.
  {"prior-slice", Full, [](Work &w) { emit::hoistIntoPriorSlice(w.plan); }, kForDepth},
  // The last move, since it saves no gates: it only takes them off the wavefront's critical path.
  {"ahead", Plain, [](Work &w) { emit::hoistAcrossSlices(w.plan, w.goal); }},
  // After the moves, which settle what each step waits for.
  {"lookahead", Plain, [](Work &w) { emit::shortenSteps(w.plan); }, kForDepth},
  // The moves leave circuits and stores behind.
  {"unused-circuits", Plain, [](Work &w) { emit::removeUnusedCircuits(w.plan); }},
  {"unused-stores", Plain, [](Work &w) { emit::removeUnusedStores(w.plan); }},
});
// clang-format on

void runThrough(std::string_view last, Work &work) {
  for (const Pass &pass : kPasses) {
    if (work.effort >= pass.effort && (work.goal == plan::Goal::Depth || !pass.isForDepth))
      pass.run(work);
    if (pass.name == last)
      return;
  }
}

emit::Draft draftPlan(Work work) {
  runThrough(kPasses.back().name, work);
  if (work.program.isActive)
    guardInputs(work);
  plan::verify(work.plan);
  return std::move(work.plan);
}

} // namespace

plan::Plan compile(const frontend::Program &program, frontend::Diagnostics &diagnostics,
                   Effort effort, plan::Goal goal, std::map<unsigned, std::string> *unrolledLoops) {
  plan::Plan small = unlessOutOfMemory([&] {
    return draftPlan({program, diagnostics, effort, plan::Goal::Size, false, unrolledLoops});
  });
  return goal == plan::Goal::Size ? std::move(small)
                                  : compileShallow(small, program, diagnostics, effort);
}

plan::Plan compileShallow(const plan::Plan &small, const frontend::Program &program,
                          frontend::Diagnostics &diagnostics, Effort effort) {
  return unlessOutOfMemory([&]() -> plan::Plan {
    // Built anew, a program may take several times the gates, or lose some that folded by chance.
    const auto hasRoom = [](const plan::Circuit &circuit) {
      return circuit.nodeCount() < circuit::kMaxNodes / 16;
    };
    if (llvm::all_of(small.circuits, hasRoom)) {
      plan::Plan anew = draftPlan({program, diagnostics, effort, plan::Goal::Depth});
      if (!emit::hasDeeperStage(anew, small))
        return anew;
    }
    emit::Draft draft{small};
    draft.gateLines.resize(small.circuits.size());
    emit::shortenSteps(draft);
    emit::removeUnusedCircuits(draft);
    plan::verify(draft);
    return draft;
  });
}

Trace trace(const frontend::Program &program, frontend::Diagnostics &diagnostics, Effort effort) {
  emit::Draft draft = unlessOutOfMemory(
      [&] { return draftPlan({program, diagnostics, effort, plan::Goal::Size, true}); });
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
    Work work{program, diagnostics, effort};
    runThrough("algebra", work);
    grid::removeLines(work.unit->module);
    std::string text;
    llvm::raw_string_ostream stream(text);
    work.unit->module.print(stream, nullptr);
    return text;
  });
}

std::vector<std::string_view> passNames() {
  std::vector<std::string_view> names(kPasses.size());
  std::ranges::transform(kPasses, names.begin(), &Pass::name);
  return names;
}

std::string dumpAfter(std::string_view pass, const frontend::Program &program,
                      frontend::Diagnostics &diagnostics, Effort effort, plan::Goal goal) {
  if (const std::vector<std::string_view> names = passNames(); !llvm::is_contained(names, pass))
    fail(Fault::Usage, "there is no pass '{}'; the passes are {}", pass, llvm::join(names, ", "));
  return unlessOutOfMemory([&] {
    Work work{program, diagnostics, effort, goal};
    runThrough(pass, work);
    if (!work.netlists.all.empty())
      return circuit::print(work.netlists, *work.unit);
    const bool hasPlan = !work.plan.program.empty();
    return hasPlan ? emit::print(work.plan) : grid::print(*work.unit);
  });
}

plan::Circuit shrink(const plan::Circuit &circuit) {
  std::vector<uint32_t> marked;
  std::vector<uint32_t> lines;
  return unlessOutOfMemory([&] { return circuit::rewrite(circuit, marked, lines); });
}

} // namespace wavegate::compiler
