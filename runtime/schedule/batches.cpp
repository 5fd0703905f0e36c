// Packs runs into batches. A run is cut only between bundles, and a large circuit only between
// segments, so the order of table rows is the same however large the batches are.
#include "runtime/schedule/runs.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

namespace wavegate::schedule {
namespace {

/// Keeps a step's bundles countable in 32 bits, and progress visible where slots have no tables.
constexpr int64_t kMaxJobLanes = 1 << 19;

/// Turns a class's reads, public inputs and writes into the operands of a job.
class OperandBuilder {
public:
  OperandBuilder(const Layout &layout, const StageLayout &stage)
      : layout_(layout), lanes_(layout, stage) {}

  /// How many operands need a list of values. No part of the run needs more.
  size_t countListed(const Run &run) {
    const plan::SlotClass &slots = *run.slots->source;
    const auto uneven = [&](const auto &source) { return !isEven(source, run); };
    return std::ranges::count_if(slots.reads, uneven) +
           std::ranges::count_if(slots.publics, uneven) +
           std::ranges::count_if(slots.writes, uneven);
  }

  void append(const Run &run, Batch &batch) {
    const plan::SlotClass &slots = *run.slots->source;
    for (const plan::Access &read : slots.reads)
      append(read, run, layout_.stores[read.store].planeLabels, batch);
    for (const plan::PublicInput &input : slots.publics)
      append(input, run, 0, batch);
    for (const plan::Access &write : slots.writes)
      append(write, run, layout_.stores[write.store].planeLabels, batch);
    batch.operands.push_back({});
  }

  int64_t firstGate(const Run &run, int64_t lane) {
    return run.slots->firstGate.evaluate(lanes_.indices(run, lane));
  }

private:
  int64_t at(const plan::Access &access, const Run &run, int64_t lane) {
    return layout_.stores[access.store].address(lanes_.position(access, run, lane));
  }
  int64_t at(const plan::PublicInput &input, const Run &run, int64_t lane) {
    return lanes_.value(input.value, run, lane);
  }

  /// The lanes that have an address, if those addresses are evenly spaced.
  std::optional<plan::Interval> evenLanes(const plan::Access &access, const Run &run) {
    const StoreLayout &store = layout_.stores[access.store];
    const auto slice = [&](int64_t lane) {
      return store.slice.evaluate(lanes_.position(access, run, lane));
    };
    const std::optional<plan::Interval> inside = lanes_.lanesInside(access, run);
    if (inside && inside->low < inside->high && store.window != 0 &&
        slice(inside->low) != slice(inside->high))
      return std::nullopt;
    return inside;
  }

  bool isEven(const plan::Access &access, const Run &run) {
    if (run.lanes == 1)
      return true;
    const std::optional<plan::Interval> lanes = evenLanes(access, run);
    return lanes && (lanes->empty() || lanes->count() == run.lanes);
  }
  bool isEven(const plan::PublicInput &input, const Run &run) {
    int64_t span = 0;
    return run.lanes == 1 ||
           (input.value.affine() != nullptr &&
            !__builtin_sub_overflow(at(input, run, run.lanes - 1), at(input, run, 0), &span));
  }

  template <typename Source>
  void append(const Source &source, const Run &run, uint32_t bitStride, Batch &batch) {
    if (isEven(source, run)) {
      const int64_t first = at(source, run, 0);
      batch.operands.push_back(
          {first, run.lanes > 1 ? at(source, run, 1) - first : 0, bitStride, 0});
      return;
    }
    batch.operands.push_back({static_cast<int64_t>(batch.listed.size()), 0, bitStride, 1});
    if constexpr (std::is_same_v<Source, plan::Access>)
      if (const std::optional<plan::Interval> inside = evenLanes(source, run))
        return listEvenLanes(source, run, *inside, batch.listed);
    for (int64_t lane = 0; lane < run.lanes; ++lane)
      batch.listed.push_back(at(source, run, lane));
  }

  void listEvenLanes(const plan::Access &access, const Run &run, plan::Interval inside,
                     std::vector<int64_t> &listed) {
    const int64_t first = at(access, run, inside.low);
    const int64_t step = inside.low < inside.high ? at(access, run, inside.low + 1) - first : 0;
    for (int64_t lane = 0; lane < run.lanes; ++lane)
      listed.push_back(inside.contains(lane) ? first + step * (lane - inside.low) : kNoAddress);
  }

  const Layout &layout_;
  LaneEvaluator lanes_;
};

class Packer final : public BatchStream {
public:
  Packer(const Layout &layout, uint64_t maxRows) : layout_(layout), maxRows_(maxRows) {}

  bool next(Batch &batch) override {
    batch.steps.clear();
    batch.jobs.clear();
    batch.operands.clear();
    batch.listed.clear();
    batch.rows = batch.slots = 0;
    largeOperands_.reset();
    while (rest_.lanes > 0 || fetchRun()) {
      if (batch.jobs.size() < layout_.capacity.jobs &&
          (rest_.slots->program.isLarge ? packSegment(batch) : packBundles(batch)))
        continue;
      if (batch.jobs.empty())
        throw std::logic_error("a table buffer is too small for one bundle");
      break;
    }
    return !batch.jobs.empty();
  }

private:
  bool fetchRun() {
    while (!rows_ || nextRun_ == rows_->runs().size()) {
      nextRun_ = 0;
      if (rows_ && rows_->next()) {
        needsStep_ |= std::exchange(slice_, rows_->slice()) != rows_->slice();
        continue;
      }
      rows_.reset();
      if (nextStage_ == layout_.stages.size())
        return false;
      stage_ = &layout_.stages[nextStage_++];
      rows_.emplace(*stage_);
      operands_.emplace(layout_, *stage_);
      needsStep_ = true;
    }
    rest_ = rows_->runs()[nextRun_++];
    return true;
  }

  [[nodiscard]] bool hasRoomForOperands(const Batch &batch) const {
    return batch.operands.size() + rest_.slots->operandCount() <= layout_.capacity.operands;
  }

  bool packBundles(Batch &batch) {
    const Program &program = rest_.slots->program;
    Run part = rest_;
    part.lanes = std::min(part.lanes, kMaxJobLanes);
    int64_t room = part.lanes;
    if (program.andCount > 0)
      room = std::min<int64_t>(room, (maxRows_ - batch.rows) / 2 / program.andCount);
    if (const size_t listed = operands_->countListed(part); listed > 0)
      room = std::min<int64_t>(room, (layout_.capacity.listed - batch.listed.size()) / listed);
    if (room < part.lanes) {
      // Cutting a slice makes it two steps, which is not worth it in a batch that is half full.
      part.lanes = batch.rows > maxRows_ / 2 ? 0 : room - room % program.bundleLanes;
    }
    if (part.lanes == 0 || !hasRoomForOperands(batch))
      return false;
    const size_t firstOperand = batch.operands.size();
    operands_->append(part, batch);
    addJob(part, program.segments[0], firstOperand, batch);
    finishLanes(part.lanes, batch);
    return true;
  }

  bool packSegment(Batch &batch) {
    const std::vector<Segment> &segments = rest_.slots->program.segments;
    const Segment &segment = segments[nextSegment_];
    if (batch.rows + uint64_t{2} * segment.andCount > maxRows_ ||
        (!largeOperands_ && !hasRoomForOperands(batch)))
      return false;
    Run lane = rest_;
    lane.lanes = 1;
    if (!largeOperands_) {
      largeOperands_ = batch.operands.size();
      operands_->append(lane, batch);
    }
    needsStep_ |= segment.startsStep;
    addJob(lane, segment, *largeOperands_, batch);
    if (++nextSegment_ == segments.size()) {
      nextSegment_ = 0;
      largeOperands_.reset();
      finishLanes(1, batch);
    }
    return true;
  }

  void addJob(const Run &run, const Segment &segment, size_t firstOperand, Batch &batch) {
    if (std::exchange(needsStep_, false) || batch.steps.empty())
      batch.steps.push_back({static_cast<uint32_t>(batch.jobs.size()), 0, 0});
    Step &step = batch.steps.back();
    const int64_t firstGate = operands_->firstGate(run, 0);
    batch.jobs.push_back({.firstGate = static_cast<uint64_t>(firstGate),
                          .gateStep = run.lanes > 1 ? operands_->firstGate(run, 1) - firstGate : 0,
                          .firstRow = batch.rows,
                          .firstGroup = segment.firstGroup,
                          .groupCount = segment.groupCount,
                          .firstAnd = segment.firstAnd,
                          .andCount = segment.andCount,
                          .firstOperand = static_cast<uint32_t>(firstOperand),
                          .lanes = static_cast<uint32_t>(run.lanes),
                          .bundleLanes = run.slots->program.bundleLanes,
                          .firstBundle = step.bundleCount,
                          .sharesRegisters = run.slots->program.isLarge});
    ++step.jobCount;
    step.bundleCount += batch.jobs.back().bundleCount();
    batch.rows += uint64_t{2} * segment.andCount * run.lanes;
  }

  void finishLanes(int64_t count, Batch &batch) {
    batch.slots += count;
    rest_.lanes -= count;
    for (size_t i = 0; i < stage_->frame.indices.size() && rest_.lanes > 0; ++i)
      rest_.first[i] += stage_->frame.laneStep(i) * count;
  }

  const Layout &layout_;
  uint64_t maxRows_;
  size_t nextStage_ = 0;
  const StageLayout *stage_ = nullptr;
  std::optional<RowWalker> rows_;
  std::optional<OperandBuilder> operands_;
  size_t nextRun_ = 0;
  int64_t slice_ = 0;
  Run rest_; // What is left of the current run.
  size_t nextSegment_ = 0;
  std::optional<size_t> largeOperands_; // Where this batch has those of the current large slot.
  bool needsStep_ = true;
};

} // namespace

std::unique_ptr<BatchStream> makeBatchStream(const Layout &layout, uint64_t maxRows) {
  return std::make_unique<Packer>(layout, maxRows);
}

} // namespace wavegate::schedule
