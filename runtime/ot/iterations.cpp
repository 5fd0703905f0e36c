#include "runtime/ot/iterations.h"

namespace wavegate::ot {
namespace {

constexpr uint64_t kCotsOfFirst = kB9.columns() - kB12.baseSize();
constexpr uint64_t kCotsOfLater = kB12.columns() - kB12.baseSize();

uint64_t lastIteration(uint64_t totalCots) {
  if (totalCots <= kB9.columns())
    return 0;
  const uint64_t inTwo = kCotsOfFirst + kB12.columns();
  return totalCots <= inTwo ? 1 : 2 + (totalCots - inTwo - 1) / kCotsOfLater;
}

} // namespace

Iteration iterationOf(uint64_t totalCots, uint64_t index) {
  return {index == 0 ? kB9 : kB12, index < lastIteration(totalCots) ? kB12.baseSize() : 0};
}

uint64_t treeLevelsOf(uint64_t totalCots) {
  const uint64_t last = lastIteration(totalCots);
  if (last == 0)
    return kB9.treesFor(totalCots) * kB9.depth;
  const uint64_t rest = totalCots - kCotsOfFirst - (last - 1) * kCotsOfLater;
  return kB9.trees * kB9.depth + ((last - 1) * kB12.trees + kB12.treesFor(rest)) * kB12.depth;
}

} // namespace wavegate::ot
