#pragma once

#include "runtime/schedule/formula_lanes.h"
#include "runtime/schedule/walk.h"

#include <optional>

namespace wavegate::schedule {

/// Evaluates a class's expressions at the lanes of a run.
class LaneEvaluator {
public:
  explicit LaneEvaluator(const Layout &layout);

  [[nodiscard]] std::span<const int64_t> indices(const Run &run, int64_t lane);
  [[nodiscard]] int64_t value(const plan::Formula &formula, const Run &run, int64_t lane);
  [[nodiscard]] int64_t value(const plan::Affine &affine, const Run &run, int64_t lane);
  /// Valid until the next call.
  [[nodiscard]] std::span<const int64_t> position(const plan::Access &access, const Run &run,
                                                  int64_t lane);
  /// Whether a formula plainly moves by equal amounts from lane to lane, without overflow.
  [[nodiscard]] bool isEven(const plan::Formula &formula, const Run &run);
  /// The lanes whose position lies inside its store, or nothing if the position is not even.
  [[nodiscard]] std::optional<plan::Interval> lanesInside(const plan::Access &access,
                                                          const Run &run);

  /// These fill `list`, which has a place for each lane.
  void listValues(const plan::Formula &formula, const Run &run, std::span<int64_t> list);
  /// An address counts from `firstLabel`, and is kNoAddress outside the store.
  void listAddresses(const plan::Access &access, const Run &run, int64_t firstLabel,
                     std::span<int64_t> list);

private:
  /// An index of a position that differs from lane to lane, and what a store does with it.
  struct Column {
    size_t index;
    const int64_t *values;
    plan::Interval bounds;
    uint64_t offsetTerm;
    uint64_t sliceTerm;
  };

  [[nodiscard]] int64_t evaluate(const plan::Formula &formula) const;
  [[nodiscard]] LaneRange rangeOf(const Run &run);
  void listBlock(const plan::Access &access, const Run &block, int64_t firstLabel,
                 std::span<int64_t> list);

  const Layout &layout_;
  std::vector<int64_t> variables_;
  std::vector<int64_t> position_;
  std::vector<int64_t> second_;
  std::vector<int64_t> strides_; // Of the variables.
  FormulaLanes formulas_;
  std::vector<Column> columns_;
  std::vector<int64_t> columnValues_;
};

} // namespace wavegate::schedule
