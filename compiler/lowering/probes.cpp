// The ranges that size the circuits are quick to find, and one wrap that they cannot rule out blurs
// all that follows it. So the stores that they leave in doubt get closer looks, each slower than
// the last, for which the program is lowered again as a Probe.
#include "compiler/lowering/probes.h"

#include "compiler/analysis/wraps.h"
#include "compiler/ir/clean_up.h"

namespace wavegate::lowering {

void refuseWraps(const frontend::Program &program, grid::Unit &unit, const grid::Ranges &entry,
                 frontend::Diagnostics &diagnostics) {
  constexpr double kMaxProbedPasses = 1 << 19;
  enum class Look : uint8_t { Clamped, Tight, InOrder };
  grid::Wraps suspects = grid::findWraps(unit, entry, false);
  for (const bool unrollsNests : {false, true}) {
    if (unrollsNests && (unit.rolledPasses == 0 || unit.rolledPasses > kMaxProbedPasses))
      break;
    bool hasLoops = false;
    for (const Look look : {Look::Clamped, Look::Tight, Look::InOrder}) {
      if (suspects.empty() || (look == Look::InOrder && !hasLoops))
        break;
      const Probe probe{suspects, look == Look::InOrder, unrollsNests};
      const std::unique_ptr<grid::Unit> probed = lower(program, {}, diagnostics, &probe);
      hasLoops = llvm::any_of(probed->grids, [](const grid::Grid &each) { return each.isLoop; });
      probed->seeksTightRanges = look != Look::Clamped;
      grid::removeDeadCode(*probed);
      grid::pinNarrowings(*probed);
      grid::cleanUp(*probed);
      suspects = grid::findWraps(*probed, grid::narrowStores(*probed), true);
    }
  }
  grid::refuseWraps(suspects, diagnostics);
}

} // namespace wavegate::lowering
