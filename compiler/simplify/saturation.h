// A wire saturates if a value past a limit is stored as another that is at the limit or past it.
// Two proofs can show that no output notices. Each compares a run that saturates with one that does
// not, so the stores' ranges must hold for both. Their bounds are not used.
#pragma once

#include "compiler/analysis/ranges.h"

namespace wavegate::simplify {

/// Limits and steps that take more bits are left alone, so that sums of them cannot overflow.
constexpr unsigned kMaxLimitBits = 46;

struct Saturation {
  size_t wire;
  int64_t limit;
  bool isUpper;
};

/// All that is computed from a wire, other than through a store that the entry function writes.
struct Influence {
  /// A value that `isShield` picks is left out, and passes nothing on.
  Influence(const grid::Unit &unit, size_t wire,
            llvm::function_ref<bool(const llvm::Instruction &)> isShield = {});

  std::set<size_t> stores; ///< With the wire itself.
  llvm::DenseSet<const llvm::Value *> values;
  std::vector<size_t> grids; ///< Those of the entry function that write the stores, in order.
  std::vector<grid::SlotClass> classes; ///< Of those and their loops. The entry function is last.
  bool escapes = false;                 ///< To an output, or from the entry function to a grid.
};

using Conditions = llvm::DenseMap<const llvm::Value *, bool>;

/// The ranges of a class's values, given those of the stores and these conditions' truth.
[[nodiscard]] grid::Ranges rangesWithoutBounds(const grid::Unit &unit, const grid::SlotClass &slots,
                                               const Conditions &conditions = Conditions());

/// The greatest or least value of a range, unless it is too wide for a limit.
[[nodiscard]] std::optional<int64_t> endOfRange(const llvm::ConstantRange &range, bool isUpper);

/// The nearest limit at which an operand can saturate without changing its comparison.
[[nodiscard]] std::optional<int64_t> limitFor(const llvm::ICmpInst &comparison, unsigned operand,
                                              const grid::Ranges &ranges, bool isUpper);

/// Whether one slot that reaches the limit settles all that escapes, as for the best of all scores.
[[nodiscard]] bool isSettledAtLimit(const grid::Unit &unit, const Saturation &saturation,
                                    const Influence &influence);

/// Whether a value that is past the limit only gives others that are, as for a least cost.
[[nodiscard]] bool staysPastLimit(const grid::Unit &unit, const Saturation &saturation,
                                  const Influence &influence);

} // namespace wavegate::simplify
