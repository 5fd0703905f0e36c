#pragma once

// The language's arithmetic, on GMP's integers.

#include "compiler/frontend/ast.h"

#include <gmpxx.h>

namespace wavegate::interpreter {

using Number = mpz_class;
/// A value of any type: one Number for each of its scalars.
using Cells = std::vector<Number>;

[[nodiscard]] Number numberOf(const llvm::APInt &value);

[[nodiscard]] inline Number truth(bool holds) { return holds ? -1 : 0; }

/// The low bits of `value`, read as `type` reads them.
[[nodiscard]] Number wrap(const Number &value, const frontend::Type &type);

/// An array or struct as one number, and the reverse.
[[nodiscard]] Number pack(const Cells &cells, const frontend::Type &type);
[[nodiscard]] Cells unpack(const Number &value, const frontend::Type &type);

[[nodiscard]] Number applyUnary(frontend::Op op, const Number &a);
[[nodiscard]] Number applyBinary(frontend::Op op, const Number &a, const Number &b);

} // namespace wavegate::interpreter
