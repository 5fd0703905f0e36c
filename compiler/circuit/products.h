// Products as gates. The bits of a product go into a Sum, so products and the sum around them share
// one adder tree.
#pragma once

#include "compiler/circuit/arithmetic.h"

namespace wavegate::circuit {

/// Adds a * b * factor to a sum, by the method that takes the fewest gates. `factor` has the sum's
/// width. With `shallow`, no adder waits for another's result.
void addProduct(Sum &sum, const Word &a, const Word &b, const llvm::APInt &factor, bool shallow);

} // namespace wavegate::circuit
