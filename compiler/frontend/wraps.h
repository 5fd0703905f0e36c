#pragma once

#include "compiler/frontend/ast.h"

namespace wavegate::frontend {

/// Whether a checked scalar is written so that it plainly means to keep just the bits of `target`:
/// with a mask of exactly those, or as bitwise work on values that have no more.
[[nodiscard]] bool isMeantToWrap(const Expr &value, const Type &target);

} // namespace wavegate::frontend
