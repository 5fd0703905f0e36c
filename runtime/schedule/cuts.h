// Finds the wavefronts that can stream: their slots fall into ranges of one index, and each range
// reads only its own part of what the others write. A recurrence can also stream in ranges of
// slices.
#pragma once

#include "runtime/schedule/layout.h"

#include <map>

namespace wavegate::schedule {

/// Divides one index of a wavefront, or one dimension of a store, into ranges of equal length.
struct Cut {
  size_t axis = 0;
  int64_t origin = 0; ///< Where range 0 starts.
  int64_t length = 1;

  [[nodiscard]] plan::Interval range(int64_t number) const {
    const int64_t low = plan::checkedAdd(origin, plan::checkedMultiply(number, length));
    return {low, plan::checkedAdd(low, length - 1)};
  }
  [[nodiscard]] int64_t rangeOf(int64_t index) const {
    return plan::floorDivide(plan::checkedSubtract(index, origin), length);
  }
  /// The part of a box that lies in a range.
  [[nodiscard]] std::vector<plan::Interval> apply(std::vector<plan::Interval> box,
                                                  int64_t number) const {
    const plan::Interval values = range(number);
    box[axis] = {std::max(box[axis].low, values.low), std::min(box[axis].high, values.high)};
    return box;
  }
};

/// When a wavefront runs, relative to those that stream.
enum class Phase : uint8_t { Before, Streaming, After };

/// Range n of the wavefronts touches only range n of the stores.
struct Cuts {
  std::vector<Phase> phases;        ///< For each wavefront.
  std::map<size_t, Cut> wavefronts; ///< Those that stream.
  std::map<size_t, Cut> stores;     ///< Those that only they use.

  /// Makes every range so many times as long.
  void stretch(int64_t factor);
};

/// Whether the ranges of an index are ranges of the wavefront's slices, and so keep its order.
[[nodiscard]] bool countsSlices(const WavefrontLayout &wavefront, size_t axis);

/// The ranges are as short as they can be. One takes over `mostLabels` only to save far more.
[[nodiscard]] Cuts findCuts(const Layout &layout, int64_t mostLabels);

} // namespace wavegate::schedule
