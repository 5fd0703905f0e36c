#pragma once

#include "compiler/frontend/context.h"

namespace wavegate::frontend {

/// Gives a meaning to a Call of `call.reduction` on one checked array of scalars, nested unless a
/// position is wanted. It becomes a Constant if the array is one. Otherwise it calls a new function
/// with a plain loop, so that no pass needs to know of it.
/// Floats are joined by `ofFloats`, which for a position tells whether the first is less.
void reduceArray(Expr &call, Context &context, const Function *ofFloats);

} // namespace wavegate::frontend
