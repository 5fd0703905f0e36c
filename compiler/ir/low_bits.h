// Values of which only the low bits count.
#pragma once

#include <llvm/IR/Function.h>

namespace wavegate::grid {

/// Looks through the casts that keep the low `bits` bits.
[[nodiscard]] llvm::Value *bareAt(llvm::Value *value, unsigned bits);

/// Takes a product that is cut short from a wider one of the same factors, as where a program
/// keeps both halves of one. Products of different widths would share few gates.
void shareProducts(llvm::Function &function);

} // namespace wavegate::grid
