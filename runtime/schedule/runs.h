#pragma once

#include "runtime/schedule/layout.h"

#include <array>
#include <optional>

namespace wavegate::schedule {

/// Neighbouring slots of one class in one slice.
struct Run {
  const ClassLayout *slots = nullptr;
  std::array<int64_t, plan::kMaxStageDimensions> first{}; ///< The indices of lane 0.
  int64_t firstLane = 0;                                  ///< The frame's last coordinate there.
  int64_t lanes = 0;
};

/// Visits the rows of a stage's slices, in the order in which they run.
class RowWalker {
public:
  explicit RowWalker(const StageLayout &stage);

  /// Moves to the next row that has slots, or returns false after the last.
  bool next();
  [[nodiscard]] int64_t slice() const { return row_[0]; }
  [[nodiscard]] const std::vector<Run> &runs() const { return runs_; }

private:
  bool advance();
  void collect(const ClassLayout &slots);

  const StageLayout &stage_;
  std::vector<int64_t> row_; // The frame's coordinates, with the last one at zero.
  std::vector<Run> runs_;
  bool started_ = false;
};

/// Evaluates a class's expressions at the lanes of a run.
class LaneEvaluator {
public:
  LaneEvaluator(const Layout &layout, const StageLayout &stage);

  [[nodiscard]] std::span<const int64_t> indices(const Run &run, int64_t lane);
  [[nodiscard]] int64_t value(const plan::Formula &formula, const Run &run, int64_t lane);
  /// Valid until the next call.
  [[nodiscard]] std::span<const int64_t> position(const plan::Access &access, const Run &run,
                                                  int64_t lane);
  /// The lanes whose position lies inside its store, or nothing if the position is not affine.
  [[nodiscard]] std::optional<plan::Interval> lanesInside(const plan::Access &access,
                                                          const Run &run);

private:
  const Layout &layout_;
  const StageLayout &stage_;
  std::vector<int64_t> variables_;
  std::vector<int64_t> position_;
};

/// The batches of a layout, as Schedule::batches() describes them.
[[nodiscard]] std::unique_ptr<BatchStream> makeBatchStream(const Layout &layout, uint64_t maxRows);

} // namespace wavegate::schedule
