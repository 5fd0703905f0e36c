// Finds the variables that take their values from one pass of a loop: the last or the first that
// meets a condition, or that with the least or greatest key. A fold can then choose that pass.
#pragma once

#include "compiler/lowering/accumulators.h"

namespace wavegate::lowering {

/// A scalar that a loop changes.
struct LoopScalar {
  Value *start; ///< Null if no pass reads it.
  Value *end;
  const Type *type;
};

/// `held < other` or `held == other`, with the operands in either order.
struct HeldTest {
  frontend::Op op;
  bool isHeldFirst;
  bool truth;
  Value *other;

  [[nodiscard]] Value *on(Value *held, Integers &integers) const;
};

/// Each pass makes some offers, and the variables take all their values from one.
struct Selection {
  /// The variable that decides: it holds the best key so far, or tells that no offer has been
  /// taken. With none, the last offer wins.
  std::optional<size_t> leader;
  HeldTest test;            ///< Whether an offer is taken. With keys, `other` stands for its key.
  std::vector<Term> offers; ///< When each is made, and its key if there is any.
  std::map<size_t, Values> values; ///< For each variable but one that holds keys, and each offer.
};

/// `carriers` tells what is made from the start of each variable. All terms are free of those.
[[nodiscard]] std::vector<Selection>
findSelections(LoopBody &body, std::span<const LoopScalar> variables, Carriers &carriers);

/// The variables after the loop, from what they are `before` it. `runs` holds if it has a pass.
[[nodiscard]] std::map<size_t, Value *> select(const Selection &selection, LoopBody &body,
                                               const std::string &name, Value *runs,
                                               llvm::function_ref<Value *(size_t)> before);

} // namespace wavegate::lowering
