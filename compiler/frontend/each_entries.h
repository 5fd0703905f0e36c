// A program with `each` runs in two parts. The first leaves each party an XOR share of each
// record's result: Bob's is a random mask, and Alice's the result under that mask. The second takes
// those shares. These functions put a new entry around a checked program's, for either part.
#pragma once

#include "compiler/frontend/context.h"

namespace wavegate::frontend {

/// `expected` is the result as the second part takes it.
void splitResultIntoShares(const plan::Type &expected, Context &context);
void joinSharesAtEntry(Context &context);

/// The inputs that stand for this array of results.
[[nodiscard]] std::vector<plan::Field> fieldsOfShares(const Type &results, TypeArena &types);

} // namespace wavegate::frontend
