#pragma once

// Warnings about checked expressions that are valid, but would surprise someone who knows C.

#include "compiler/frontend/context.h"

namespace wavegate::frontend {

/// For an Operation or a Choice whose operands are checked.
void warnOfOperands(const Expr &expr, Context &context);

/// For a scalar whose whole value counts: an index or a bound.
void warnOfNumber(const Expr &value, Context &context);

/// For a scalar that is tested against zero.
void warnOfCondition(const Expr &value, Context &context);

/// For a scalar that is about to be stored as `target`.
void warnOfStore(const Expr &value, const Type &target, Context &context);

} // namespace wavegate::frontend
