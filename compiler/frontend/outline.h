#pragma once

#include "compiler/frontend/scope.h"

namespace wavegate::frontend {

/// The value of an unchecked constant expression for outlineInputs(), if plain arithmetic makes it
/// affine in the sizes. It reports nothing, since what has no value yet may get one from the sizes.
[[nodiscard]] std::optional<plan::Affine> outlineValue(const Expr &expr, const Scope &scope);

} // namespace wavegate::frontend
