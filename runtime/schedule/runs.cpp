#include "runtime/schedule/runs.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace wavegate::schedule {
namespace {

int64_t floorDivide(int64_t a, int64_t positive) { return a / positive - (a % positive < 0); }

int64_t difference(int64_t a, int64_t b) {
  return plan::checkedAdd(a, plan::checkedMultiply(b, -1));
}

/// Narrows `lanes` to where slope·lane + rest is 0 or more.
void constrain(plan::Interval &lanes, int64_t slope, int64_t rest) {
  if (slope > 0)
    lanes.low = std::max(lanes.low, plan::checkedMultiply(floorDivide(rest, slope), -1));
  else if (slope < 0)
    lanes.high = std::min(lanes.high, floorDivide(rest, plan::checkedMultiply(slope, -1)));
  else if (rest < 0)
    lanes = {};
}

} // namespace

RowWalker::RowWalker(const StageLayout &stage) : stage_(stage), row_(stage.frame.box.size()) {
  row_[0] = stage.slices.low;
  for (size_t k = 1; k + 1 < row_.size(); ++k)
    row_[k] = stage.frame.box[k].low;
}

bool RowWalker::next() {
  runs_.clear();
  while (runs_.empty() && advance())
    for (const ClassLayout &slots : stage_.classes)
      collect(slots);
  return !runs_.empty();
}

bool RowWalker::advance() {
  if (std::exchange(started_, true)) {
    size_t k = row_.size() - 2;
    for (; k > 0 && row_[k] == stage_.frame.box[k].high; --k)
      row_[k] = stage_.frame.box[k].low;
    ++row_[k];
  }
  return row_[0] <= stage_.slices.high;
}

void RowWalker::collect(const ClassLayout &slots) {
  const Frame &frame = stage_.frame;
  const size_t last = row_.size() - 1;
  std::array<int64_t, plan::kMaxStageDimensions + 1> point{};
  std::ranges::copy(row_, point.begin());
  point[0] = plan::checkedAdd(point[0], -slots.source->lag);
  if (!frame.box[0].contains(point[0]))
    return;
  for (const plan::Piece &piece : slots.pieces) {
    plan::Interval lanes = frame.box[last];
    point[last] = 0;
    for (auto constraint = piece.begin(); constraint != piece.end() && !lanes.empty(); ++constraint)
      constrain(lanes, constraint->coefficient(last), constraint->evaluate(point));
    if (lanes.empty())
      continue;
    Run &run = runs_.emplace_back(Run{&slots, {}, lanes.low, lanes.count()});
    point[last] = lanes.low;
    for (size_t i = 0; i < frame.indices.size(); ++i)
      run.first[i] = frame.indices[i].evaluate(point);
  }
}

LaneEvaluator::LaneEvaluator(const Layout &layout, const StageLayout &stage)
    : layout_(layout), stage_(stage), variables_(layout.sizes) {
  variables_.resize(layout.sizes.size() + stage.frame.indices.size());
}

std::span<const int64_t> LaneEvaluator::indices(const Run &run, int64_t lane) {
  const std::span<int64_t> values = std::span(variables_).subspan(layout_.sizes.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = run.first[i] + stage_.frame.laneStep(i) * lane;
  return values;
}

int64_t LaneEvaluator::value(const plan::Formula &formula, const Run &run, int64_t lane) {
  std::ignore = indices(run, lane);
  const plan::Affine *affine = formula.affine();
  return affine != nullptr ? affine->evaluate(variables_)
                           : formula.evaluate(variables_, layout_.plan.tables);
}

std::span<const int64_t> LaneEvaluator::position(const plan::Access &access, const Run &run,
                                                 int64_t lane) {
  position_.clear();
  for (const plan::Formula &index : access.position)
    position_.push_back(value(index, run, lane));
  return position_;
}

std::optional<plan::Interval> LaneEvaluator::lanesInside(const plan::Access &access,
                                                         const Run &run) {
  plan::Interval lanes{0, run.lanes - 1};
  for (size_t k = 0; k < access.position.size(); ++k) {
    if (access.position[k].affine() == nullptr)
      return std::nullopt;
    const auto at = [&](int64_t lane) { return value(access.position[k], run, lane); };
    const int64_t first = at(0);
    const int64_t slope = run.lanes > 1 ? difference(at(1), first) : 0;
    const plan::Interval shape = layout_.stores[access.store].shape[k];
    constrain(lanes, slope, difference(first, shape.low));
    constrain(lanes, difference(0, slope), difference(shape.high, first));
  }
  return lanes;
}

} // namespace wavegate::schedule
