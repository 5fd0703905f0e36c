#pragma once

#include "compiler/grid/ir.h"

namespace wavegate::grid {

struct Finding {
  std::optional<std::vector<int64_t>> point;
  bool gaveUp = false;
};

/// Seeks a point of `region` at which a condition that isl cannot express is not zero. It halves
/// boxes until the ranges of the formula's steps rule each out.
[[nodiscard]] Finding findPoint(const Unit &unit, const Region &region,
                                const plan::Formula &condition);

[[nodiscard]] int64_t evaluateAt(const Unit &unit, const plan::Formula &formula,
                                 std::span<const int64_t> point);

} // namespace wavegate::grid
