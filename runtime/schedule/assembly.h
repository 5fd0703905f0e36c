#pragma once

#include "runtime/schedule/program.h"
#include "runtime/schedule/schedule.h"

namespace wavegate::schedule {

/// The part of a schedule that does not depend on the sizes: the code of the stages that
/// `computedBy` runs alone, or of the garbled ones.
struct Assembly {
  Assembly(const plan::Plan &source, Tiling tiles, Garbling when, std::optional<plan::Party> party);

  [[nodiscard]] bool runs(const plan::Stage &stage) const { return stage.computedBy == computedBy; }

  const plan::Plan &plan;
  Tiling tiling;
  Garbling garbling;
  std::optional<plan::Party> computedBy;
  Code code;
  std::vector<std::vector<Program>> programs; ///< By stage and class.
  BatchCapacity capacity;
};

/// The operands of a class's jobs; see Program.
[[nodiscard]] inline size_t operandCount(const plan::SlotClass &slots) {
  return slots.reads.size() + slots.publics.size() + slots.writes.size() + 1;
}

} // namespace wavegate::schedule
