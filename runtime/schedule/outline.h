#pragma once

#include "runtime/schedule/frame.h"

#include <array>

namespace wavegate::schedule {

using Coordinates = std::array<int64_t, kMaxCoordinates>;

/// Narrows `values` to where slope·value + rest is 0 or more.
inline void constrain(plan::Interval &values, int64_t slope, int64_t rest) {
  if (slope > 0)
    values.low = std::max(values.low, plan::checkedMultiply(plan::floorDivide(rest, slope), -1));
  else if (slope < 0)
    values.high = std::min(values.high, plan::floorDivide(rest, plan::checkedMultiply(slope, -1)));
  else if (rest < 0)
    values = {};
}

/// A convex piece, as bounds on each coordinate in terms of those before it. The bounds on the
/// lanes are exact; the others only spare a walk the rows that the piece cannot reach.
class Outline {
public:
  /// `piece` is over the coordinates of `box`. Fails if it could overflow there.
  Outline(const plan::Piece &piece, std::span<const plan::Interval> box);

  /// The values of coordinate `k`, given the earlier ones in `point`, which lie within theirs.
  [[nodiscard]] plan::Interval values(size_t k, const Coordinates &point) const {
    plan::Interval result = box_[k];
    for (const Bound &bound : bounds_[k]) {
      int64_t rest = bound.constant;
      for (size_t i = 0; i < k; ++i)
        rest += bound.factors[i] * point[i];
      // Most bounds hold at both ends or at neither, which takes no division to see.
      const bool holdsLow = rest + bound.factors[k] * result.low >= 0;
      if (holdsLow != (rest + bound.factors[k] * result.high >= 0))
        constrain(result, bound.factors[k], rest);
      else if (!holdsLow)
        return {};
    }
    return result;
  }

  [[nodiscard]] plan::Interval slices() const { return box_[0]; }

private:
  struct Bound {
    Coordinates factors{};
    int64_t constant = 0;
  };

  /// Returns false, and does nothing, if the bound could overflow.
  bool add(Bound bound);
  void eliminate(size_t k);

  std::array<plan::Interval, kMaxCoordinates> box_;
  std::array<std::vector<Bound>, kMaxCoordinates> bounds_; // By their last coordinate.
};

} // namespace wavegate::schedule
