#pragma once

#include "runtime/plan/plan.h"

#include <vector>

namespace wavegate::schedule {

/// One more than the indices, since a stage may have no use for slices or for lanes.
constexpr size_t kMaxCoordinates = plan::kMaxStageDimensions + 1;

/// Coordinates in which a stage's slices are flat. The first is the slice, the last runs along
/// the lanes of a run, and any between them pick a row of the slice. There are at least two, and
/// positions and coordinates correspond one to one.
struct Frame {
  std::vector<plan::Affine> coordinates; ///< Each over the indices.
  std::vector<plan::Affine> indices;     ///< Each over the coordinates.
  std::vector<plan::Interval> box;       ///< Of the coordinates, around the whole domain.

  /// How far an index moves from one lane to the next.
  [[nodiscard]] int64_t laneStride(size_t index) const {
    return indices[index].coefficient(box.size() - 1);
  }
};

/// The terms of `schedule` must be all zero or have no common factor. With `serial`, the last
/// index, whose term is zero, becomes the second coordinate and never the lanes.
[[nodiscard]] Frame makeFrame(std::span<const int64_t> schedule,
                              std::span<const plan::Interval> domain, bool serial);

} // namespace wavegate::schedule
