#pragma once

#include "runtime/schedule/walk.h"

#include <optional>

namespace wavegate::schedule {

/// Evaluates a class's expressions at the lanes of a run.
class LaneEvaluator {
public:
  explicit LaneEvaluator(const Layout &layout);

  [[nodiscard]] std::span<const int64_t> indices(const Run &run, int64_t lane);
  [[nodiscard]] int64_t value(const plan::Formula &formula, const Run &run, int64_t lane);
  /// Valid until the next call.
  [[nodiscard]] std::span<const int64_t> position(const plan::Access &access, const Run &run,
                                                  int64_t lane);
  /// The lanes whose position lies inside its store, or nothing if the position is not affine.
  [[nodiscard]] std::optional<plan::Interval> lanesInside(const plan::Access &access,
                                                          const Run &run);

private:
  [[nodiscard]] int64_t evaluate(const plan::Formula &formula) const;

  const Layout &layout_;
  std::vector<int64_t> variables_;
  std::vector<int64_t> position_;
  std::vector<int64_t> second_;
};

} // namespace wavegate::schedule
