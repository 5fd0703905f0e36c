#include "runtime/garble/assembly.h"

#include "runtime/schedule/operand_builder.h"

#include <algorithm>

namespace wavegate::garble {
namespace {

/// Enough for a chunk to be cut by its tables, unless its slices are tiny.
constexpr ChunkCapacity kUsualCapacity = {
    .strips = 1 << 12, .operands = 1 << 15, .listed = 1 << 18};

} // namespace

Assembly::Assembly(const plan::Plan &source, const Scheme &chosen)
    : plan(source), scheme(chosen), classes(plan.stages.size()), capacity(kUsualCapacity) {
  const GateKinds kinds(plan, scheme);
  for (size_t number = 0; number < plan.stages.size(); ++number) {
    const plan::Stage &stage = plan.stages[number];
    if (stage.computedBy)
      continue;
    const bool hasLanes = !stage.indices.empty();
    for (const plan::SlotClass &slots : stage.classes) {
      const ClassCode &own = classes[number].emplace_back(
          assemble(slots, plan.circuits[slots.circuit], kinds.opsOf(slots),
                   scheme.tiling.slices != 0 && hasLanes, code));
      if (own.isLarge)
        largeStages.insert(number);
      const size_t operands = schedule::operandCount(slots);
      capacity.operands = std::max(capacity.operands, operands);
      if (hasLanes)
        capacity.listed = std::max(capacity.listed, operands * own.bundleLanes);
    }
  }
}

} // namespace wavegate::garble
