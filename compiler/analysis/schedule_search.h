#pragma once

#include "compiler/ir/unit.h"

namespace wavegate::grid {

/// One slot's read, which rules out some schedules.
struct Witness {
  const Dependence *dependence;
  std::vector<int64_t> point;
};

/// The reads of a grid and its loops: of its own wires, or of those of other grids.
[[nodiscard]] std::vector<const Dependence *> readsOf(const Unit &unit, size_t grid,
                                                      bool ofOwnWires);

/// How many slices before the reader's the position lies. The schedule must be zero for each index
/// that is not affine.
[[nodiscard]] plan::Affine distanceOf(const Unit &unit, const Dependence &dependence,
                                      std::span<const int64_t> schedule);

/// The schedule with the fewest slices over `grid` under which each read looks back.
[[nodiscard]] std::optional<std::vector<int64_t>>
findSchedule(const Unit &unit, const Grid &grid, std::span<const Dependence *const> reads,
             std::vector<Witness> &witnesses);

} // namespace wavegate::grid
