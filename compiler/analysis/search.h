#pragma once

#include "compiler/ir/unit.h"

namespace wavegate::grid {

/// How many nodes of a formula a search evaluates, over all boxes: a few seconds.
constexpr int64_t kSearchBudget = int64_t{1} << 24;

struct Finding {
  std::optional<std::vector<int64_t>> point;
  bool gaveUp = false;
};

/// Seeks a point of `region` at which a condition that isl cannot express is not zero. It halves
/// boxes until the ranges of the formula's nodes rule each out.
[[nodiscard]] Finding findPoint(const Unit &unit, const Region &region,
                                const plan::Formula &condition, int64_t budget = kSearchBudget);

[[nodiscard]] int64_t evaluateAt(const Unit &unit, const plan::Formula &formula,
                                 std::span<const int64_t> point);

} // namespace wavegate::grid
