// The order in which slots run.
#pragma once

#include "runtime/schedule/layout.h"

namespace wavegate::schedule {

/// Neighbouring slots of one class in one slice.
struct Run {
  const StageLayout *stage = nullptr;
  const ClassLayout *slots = nullptr;
  std::array<int64_t, plan::kMaxStageDimensions> first{}; ///< The indices of lane 0.
  int64_t firstLane = 0;                                  ///< The frame's last coordinate there.
  int64_t lanes = 0;

  [[nodiscard]] Run firstLanes(int64_t most) const {
    return {stage, slots, first, firstLane, std::min(lanes, most)};
  }
  void dropLanes(int64_t count);
};

/// Visits the rows of one stage in one slice.
class RowWalker {
public:
  void start(const StageLayout &stage, int64_t slice);
  /// Moves to the next row that has slots, or returns false after the last.
  bool next();

  /// In place of next(): counts the slice's rows without visiting each, and stops past `most`.
  /// Only for a stage that may have several.
  [[nodiscard]] int64_t countRows(int64_t most);

  [[nodiscard]] const std::vector<Run> &runs() const { return runs_; }
  /// The last index of a serial stage.
  [[nodiscard]] int64_t pass() const { return row_[1]; }

private:
  struct Piece {
    const ClassLayout *slots;
    const Outline *outline;
    int64_t slice; ///< Less its class's lag.
  };

  bool advance();
  /// Leaves the piece's slice in row_.
  [[nodiscard]] plan::Interval valuesOf(const Piece &piece, size_t k);
  void collect(const Piece &piece);

  const StageLayout *stage_ = nullptr;
  std::vector<Piece> pieces_; // Those that reach this slice.
  Coordinates row_{};
  Coordinates last_{};
  size_t depth_ = 0; // The coordinates before this one are set.
  bool started_ = false;
  int64_t visited_ = 0;
  std::vector<Run> runs_;
};

/// Visits the rows of a wavefront's stages.
class WavefrontWalker {
public:
  explicit WavefrontWalker(const WavefrontLayout &wavefront);

  /// Moves to the next row that has slots, or returns false after the last.
  bool next();

  [[nodiscard]] const std::vector<Run> &runs() const { return rows_.runs(); }
  /// The slice of the row's slots, which is later than the clock if they run ahead.
  [[nodiscard]] int64_t slice() const { return slice_; }
  [[nodiscard]] int64_t clock() const { return clock_; }
  /// Whether the row must wait for those before it.
  [[nodiscard]] bool startsStep() const { return startsStep_; }
  /// Whether it is the first of its slice, not counting rows that run ahead.
  [[nodiscard]] bool startsSlice() const { return startsSlice_; }

private:
  bool nextTurn();

  const WavefrontLayout &wavefront_;
  std::vector<const StageLayout *> order_; // Those that run ahead come first.
  RowWalker rows_;
  int64_t clock_;
  int64_t slice_ = 0;
  const StageLayout *stage_ = nullptr;
  size_t nextStage_ = 0;
  std::array<int64_t, 4> time_{}; // The clock, step, serial stage and pass of the latest row.
  bool started_ = false;
  bool startsStep_ = false;
  bool startsSlice_ = false;
};

/// Visits every run of a layout.
class RunWalker {
public:
  explicit RunWalker(const Layout &layout) : unvisited_(layout.wavefronts) {}

  /// Moves to the next run, or returns false after the last.
  bool next();

  [[nodiscard]] const Run &run() const { return rows_->runs()[index_]; }
  [[nodiscard]] const WavefrontLayout &wavefront() const { return *wavefront_; }
  [[nodiscard]] int64_t clock() const { return rows_->clock(); }
  [[nodiscard]] bool startsStep() const { return index_ == 0 && rows_->startsStep(); }
  [[nodiscard]] bool startsSlice() const { return index_ == 0 && rows_->startsSlice(); }
  [[nodiscard]] bool isOnBorder() const {
    return wavefront_->isOnBorder(*run().slots, rows_->slice());
  }

private:
  std::span<const WavefrontLayout> unvisited_;
  const WavefrontLayout *wavefront_ = nullptr;
  std::optional<WavefrontWalker> rows_;
  size_t index_ = 0; // Of the run in its row.
};

} // namespace wavegate::schedule
