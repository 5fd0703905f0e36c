#pragma once

#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {

/// The wires at the last position of a grid that has run, from a loop and not from the grid. That
/// takes one index, slots that read only the one before, and a function that reads nothing else of
/// the grid. The slots must only join terms, or have many wires. Otherwise this gives no values.
[[nodiscard]] Values runChain(Lowerer &entry, uint32_t number);

} // namespace wavegate::lowering
