#include "runtime/schedule/walk.h"

#include <utility>

namespace wavegate::schedule {
namespace {

constexpr int64_t kAheadStep = -1;

bool runsAhead(const StageLayout &stage) { return stage.source->pace == plan::Pace::Ahead; }

} // namespace

void Run::dropLanes(int64_t count) {
  lanes -= count;
  if (lanes == 0)
    return;
  firstLane += count;
  for (size_t i = 0; i < stage->frame.indices.size(); ++i)
    first[i] += stage->frame.laneStride(i) * count;
}

void RowWalker::start(const StageLayout &stage, int64_t slice) {
  stage_ = &stage;
  started_ = false;
  pieces_.clear();
  if (!stage.slices.contains(slice))
    return;
  for (const ClassLayout &slots : stage.classes)
    for (const Outline &outline : slots.pieces)
      if (outline.slices().contains(slice - slots.source->lag))
        pieces_.push_back({&slots, &outline, slice - slots.source->lag});
}

bool RowWalker::next() {
  runs_.clear();
  while (runs_.empty() && !pieces_.empty() && advance())
    for (const Piece &piece : pieces_)
      collect(piece);
  return !runs_.empty();
}

int64_t RowWalker::countRows(int64_t most) {
  const size_t innermost = stage_->frame.box.size() - 2;
  int64_t rows = 0;
  while (rows <= most && !pieces_.empty() && advance())
    rows += 1 + last_[innermost] - std::exchange(row_[innermost], last_[innermost]);
  return rows;
}

/// Counts through the coordinates between the slice and the lanes, like an odometer.
bool RowWalker::advance() {
  const size_t lanes = stage_->frame.box.size() - 1;
  bool carries = std::exchange(started_, true);
  for (depth_ = carries ? lanes : 1; carries || depth_ < lanes;) {
    if (carries && depth_ == 1) {
      pieces_.clear();
      return false;
    }
    if (carries) {
      carries = ++row_[depth_ - 1] > last_[depth_ - 1];
      depth_ -= carries;
      if (++visited_ > kMaxStageRows)
        refuseRows(*stage_->source);
      continue;
    }
    plan::Interval values;
    for (const Piece &piece : pieces_)
      values = values.hull(valuesOf(piece, depth_));
    row_[depth_] = values.low;
    last_[depth_] = values.high;
    carries = values.empty();
    depth_ += !carries;
  }
  return true;
}

plan::Interval RowWalker::valuesOf(const Piece &piece, size_t k) {
  row_[0] = piece.slice;
  for (size_t earlier = 1; earlier < k; ++earlier)
    if (!piece.outline->values(earlier, row_).contains(row_[earlier]))
      return {};
  return piece.outline->values(k, row_);
}

void RowWalker::collect(const Piece &piece) {
  const Frame &frame = stage_->frame;
  plan::Interval lanes = valuesOf(piece, frame.box.size() - 1);
  if (lanes.empty())
    return;
  // Pieces of one class that touch make one run.
  for (size_t i = runs_.size(); i-- > 0;) {
    if (runs_[i].slots != piece.slots)
      break;
    const plan::Interval other{runs_[i].firstLane, runs_[i].firstLane + runs_[i].lanes - 1};
    if (other.high + 1 == lanes.low || lanes.high + 1 == other.low) {
      lanes = lanes.hull(other);
      runs_.erase(runs_.begin() + i);
    }
  }
  // Field by field, since this is the inner loop of checking and counting a large grid.
  Run &run = runs_.emplace_back();
  run.stage = stage_;
  run.slots = piece.slots;
  run.firstLane = row_[frame.box.size() - 1] = lanes.low;
  run.lanes = lanes.count();
  for (size_t i = 0; i < frame.indices.size(); ++i)
    run.first[i] = frame.indices[i].evaluate(row_);
}

WavefrontWalker::WavefrontWalker(const WavefrontLayout &wavefront)
    : wavefront_(wavefront), clock_(wavefront.slices.low) {
  for (const bool ahead : {true, false})
    for (const StageLayout &stage : wavefront.stages)
      if (runsAhead(stage) == ahead)
        order_.push_back(&stage);
}

bool WavefrontWalker::next() {
  while (!rows_.next())
    if (!nextTurn())
      return false;
  const bool isSerial = stage_->source->pace == plan::Pace::Serial;
  const std::array<int64_t, 4> time = {
      clock_, runsAhead(*stage_) ? kAheadStep : int64_t{stage_->source->step},
      isSerial ? static_cast<int64_t>(nextStage_) : 0, isSerial ? rows_.pass() : 0};
  startsStep_ = !started_ || time != time_;
  startsSlice_ =
      time[1] != kAheadStep && (!started_ || time_[0] != clock_ || time_[1] == kAheadStep);
  started_ = true;
  time_ = time;
  return true;
}

/// Moves to the next stage and slice.
bool WavefrontWalker::nextTurn() {
  if (stage_ != nullptr && runsAhead(*stage_) && slice_ + 1 < clock_ + wavefront_.taskSlices) {
    rows_.start(*stage_, ++slice_);
    return true;
  }
  do {
    if (nextStage_ == order_.size()) {
      nextStage_ = 0;
      ++clock_;
    }
    if (clock_ > wavefront_.slices.high)
      return false;
    stage_ = order_[nextStage_++];
  } while (runsAhead(*stage_) && (clock_ - wavefront_.slices.low) % wavefront_.taskSlices != 0);
  slice_ = clock_;
  rows_.start(*stage_, slice_);
  return true;
}

bool RunWalker::next() {
  if (rows_ && ++index_ < rows_->runs().size())
    return true;
  index_ = 0;
  while (!rows_ || !rows_->next()) {
    rows_.reset();
    if (unvisited_.empty())
      return false;
    wavefront_ = unvisited_.data();
    unvisited_ = unvisited_.subspan(1);
    rows_.emplace(*wavefront_);
  }
  return true;
}

} // namespace wavegate::schedule
