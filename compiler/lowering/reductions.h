#pragma once

#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {

/// The value of a Reduce, or the indices of its position.
[[nodiscard]] Values reduce(Lowerer &lowerer, const Expr &expr);

/// The cells of a GridRead in the entry function, of which some indices are secret. They are zero
/// outside the grid.
[[nodiscard]] Values readAtSecret(Lowerer &entry, const Expr &read, const Values &position);

} // namespace wavegate::lowering
