#pragma once

#include "compiler/grid/ir.h"

namespace wavegate::grid {

/// Steps of the formula, over all boxes: a few seconds.
constexpr int64_t kMaxSearchSteps = int64_t{1} << 24;

struct Finding {
  std::optional<std::vector<int64_t>> point;
  bool gaveUp = false;
};

/// Seeks a point of `region` at which a condition that isl cannot express is not zero. It halves
/// boxes until the ranges of the formula's steps rule each out.
[[nodiscard]] Finding findPoint(const Unit &unit, const Region &region,
                                const plan::Formula &condition, int64_t maxSteps = kMaxSearchSteps);

[[nodiscard]] int64_t evaluateAt(const Unit &unit, const plan::Formula &formula,
                                 std::span<const int64_t> point);

} // namespace wavegate::grid
