#pragma once

#include "runtime/plan/plan.h"

namespace wavegate::emit {

/// Moves the gates that depend on nothing of their wavefront, such as the comparison of two
/// letters, into stages that run ahead, many slices at once.
void hoistAcrossSlices(plan::Plan &plan);

} // namespace wavegate::emit
