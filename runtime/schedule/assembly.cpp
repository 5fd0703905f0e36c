#include "runtime/schedule/assembly.h"

#include <algorithm>

namespace wavegate::schedule {
namespace {

/// Enough for a batch to be cut by its tables, unless its slices are tiny.
constexpr BatchCapacity kUsualCapacity = {.jobs = 1 << 12, .operands = 1 << 15, .listed = 1 << 18};

} // namespace

Assembly::Assembly(const plan::Plan &source, Tiling tiles, Garbling when,
                   std::optional<plan::Party> party)
    : plan(source), tiling(tiles), garbling(when), computedBy(party), capacity(kUsualCapacity) {
  const GateKinds kinds(plan, garbling);
  for (const plan::Stage &stage : plan.stages) {
    std::vector<Program> &own = programs.emplace_back();
    if (!runs(stage))
      continue;
    const bool hasLanes = !stage.indices.empty();
    for (const plan::SlotClass &slots : stage.classes) {
      own.push_back(assemble(slots, plan.circuits[slots.circuit], kinds.opsOf(slots),
                             tiling.slices != 0 && hasLanes, code));
      capacity.operands = std::max(capacity.operands, operandCount(slots));
      if (hasLanes)
        capacity.listed = std::max(capacity.listed, operandCount(slots) * own.back().bundleLanes);
    }
  }
}

} // namespace wavegate::schedule
