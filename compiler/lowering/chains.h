#pragma once

#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {

/// The wires at the last position of a grid that has run, from a fold and not from the grid. That
/// takes one index, slots that only join terms into what the one before has, and a function that
/// reads nothing else of the grid. Otherwise this gives no values.
[[nodiscard]] Values foldChain(Lowerer &entry, uint32_t number);

} // namespace wavegate::lowering
