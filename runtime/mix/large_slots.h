// A turn ends between slots, so a plan's one slot of very many gates is first cut into several.
#pragma once

#include "runtime/garble/division.h"

namespace wavegate::mix {

struct DividedPlan {
  plan::Plan plan;
  garble::Division division; ///< With the new numbers of its stages.
};

/// Cuts each garbled stage with no indices that is large beside a turn into stages that pass their
/// live wires on through stores. It gives nothing if there is no such stage.
[[nodiscard]] std::optional<DividedPlan> cutLargeSlots(const plan::Plan &plan,
                                                       const garble::Division &division);

/// How many of a circuit's gates are read in a later piece than their own, if it is cut.
[[nodiscard]] uint64_t wiresBetweenPieces(const plan::Circuit &circuit);

} // namespace wavegate::mix
