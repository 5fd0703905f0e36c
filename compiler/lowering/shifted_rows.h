#pragma once

#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {

/// A slot's read of a grid at a position with secret indices. It gives zeros outside the grid.
[[nodiscard]] Values readShiftedRow(Lowerer &slot, const Expr &read, const Values &position);

} // namespace wavegate::lowering
