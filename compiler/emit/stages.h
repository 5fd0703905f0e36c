#pragma once

#include "compiler/circuit/netlists.h"
#include "compiler/emit/draft.h"

namespace wavegate::emit {

/// Cuts the netlists into stages: the code before each wavefront, the wavefront, and last the code
/// after all of them. Classes with equal circuits share one.
void addStages(const grid::Unit &unit, circuit::Netlists netlists, Draft &plan);

/// Shrinks each circuit by cut rewriting, and then keeps equal ones once.
void rewriteCircuits(Draft &plan);

} // namespace wavegate::emit
