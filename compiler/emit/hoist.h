// Passes that move gates out of their stage, in the order in which they run.
#pragma once

#include "compiler/grid/ir.h"

namespace wavegate::emit {

/// Moves the gates that need only some of a stage's indices, such as a letter's row of scores,
/// into stages that run once for each value of those.
void hoistInvariants(const grid::Unit &unit, plan::Plan &plan);

/// Moves the gates that one party can compute alone into stages that it runs in the clear, where
/// their results take fewer bytes to enter than the gates would.
void separateOwnWork(const grid::Unit &unit, plan::Plan &plan);

/// Moves the gates that depend on nothing of their wavefront, such as the comparison of two
/// letters, into stages that run ahead, many slices at once.
void hoistAcrossSlices(plan::Plan &plan);

} // namespace wavegate::emit
