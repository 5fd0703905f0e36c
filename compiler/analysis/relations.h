#pragma once

#include "compiler/analysis/ranges.h"

namespace wavegate::grid {

/// The range of `value` wherever the conditions hold, within what `ranges` has for it. Unlike
/// Ranges it sees how values relate: that a - b is positive if a > b, or that x - x / 4 is at most
/// x. It is slow, and adds its work to Unit::relationWork.
[[nodiscard]] llvm::ConstantRange relatedRange(const Unit &unit, const Ranges &ranges,
                                               const llvm::Value *value,
                                               std::span<const Condition> conditions = {});

} // namespace wavegate::grid
