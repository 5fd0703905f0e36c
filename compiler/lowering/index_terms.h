// An index such as `c - w`, as offsets and a secret amount. Reads that differ only in their offsets
// can share the levels of one barrel shift by that amount.
#pragma once

#include "compiler/ir/integers.h"
#include "compiler/ir/unit.h"

namespace wavegate::lowering {

struct IndexTerm {
  llvm::Value *value;
  bool isSubtracted;
};

struct IndexTerms {
  llvm::SmallVector<IndexTerm, 2> offsets;
  IndexTerm amount; ///< The sum of all other terms.
};

/// `index` itself must be no offset.
[[nodiscard]] IndexTerms splitIndex(grid::Integers &integers, llvm::Value *index,
                                    llvm::function_ref<bool(llvm::Value *)> isOffset);

/// The bits of an amount that a shift goes by.
struct AmountBits {
  unsigned count;
  bool isSigned;

  /// All that a value's type gives it.
  [[nodiscard]] static AmountBits of(const grid::Unit &unit, const llvm::Value *value);

  /// How far a bit moves the index.
  [[nodiscard]] int64_t stepOf(unsigned bit, bool isSubtracted) const {
    return (int64_t{1} << bit) * (isSubtracted != (isSigned && bit + 1 == count) ? -1 : 1);
  }
};

} // namespace wavegate::lowering
