// Packs runs into batches. A run is cut only between bundles, and a large circuit only between
// segments, so the order of table rows is the same however large the batches are.
#include "runtime/schedule/operands.h"
#include "runtime/schedule/tiles.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

namespace wavegate::schedule {
namespace {

/// Keeps a step's bundles countable in 32 bits, and progress visible where slots have no tables.
constexpr int64_t kMaxJobLanes = 1 << 19;

class Packer final : public BatchStream {
public:
  Packer(const Layout &layout, uint64_t maxRows, plan::Party party)
      : layout_(layout), maxRows_(maxRows),
        // Alice may need a second job for each, to assign its labels.
        maxJobs_(layout.capacity.jobs / (layout.tiling.slices != 0 ? 2 : 1)),
        mergesTiles_(layout.tiling.slices != 0 && party == plan::Party::Alice), operands_(layout) {}

  bool next(Batch &batch) override {
    batch.steps.clear();
    batch.jobs.clear();
    batch.operands.clear();
    batch.listed.clear();
    batch.rows = batch.andGates = batch.slots = batch.slices = 0;
    largeOperands_.reset();
    while (rest_.lanes > 0 || fetchRun()) {
      if (batch.jobs.size() < maxJobs_ &&
          (rest_.slots->program.isLarge ? packSegment(batch) : packBundles(batch)))
        continue;
      if (batch.jobs.empty())
        throw std::logic_error("a table buffer is too small for one bundle");
      break;
    }
    if (mergesTiles_)
      tiles_.reorder(batch);
    return !batch.jobs.empty();
  }

private:
  bool fetchRun() {
    while (!rows_ || nextRun_ == rows_->runs().size()) {
      nextRun_ = 0;
      if (rows_ && rows_->next()) {
        needsStep_ |= rows_->startsStep();
        needsSlice_ |= rows_->startsSlice();
        continue;
      }
      rows_.reset();
      if (nextWavefront_ == layout_.wavefronts.size())
        return false;
      wavefront_ = &layout_.wavefronts[nextWavefront_++];
      rows_.emplace(*wavefront_);
    }
    rest_ = rows_->runs()[nextRun_++];
    return true;
  }

  [[nodiscard]] bool corrects() const {
    return wavefront_->isOnBorder(*rest_.slots, rows_->slice());
  }

  [[nodiscard]] bool hasRoomForOperands(const Batch &batch) const {
    return batch.operands.size() + rest_.slots->operandCount() <= layout_.capacity.operands;
  }

  bool packBundles(Batch &batch) {
    const Program &program = rest_.slots->program;
    Run part = rest_;
    part.lanes = std::min(part.lanes, kMaxJobLanes);
    int64_t room = part.lanes;
    if (const uint32_t rows = program.gateRows + (corrects() ? program.outputs : 0); rows > 0)
      room = std::min<int64_t>(room, (maxRows_ - batch.rows) / rows);
    if (const size_t listed = operands_.countListed(part); listed > 0)
      room = std::min<int64_t>(room, (layout_.capacity.listed - batch.listed.size()) / listed);
    if (room < part.lanes) {
      // Cutting a slice makes it two steps, which is not worth it in a batch that is half full.
      part.lanes = batch.rows > maxRows_ / 2 ? 0 : room - room % program.bundleLanes;
    }
    if (part.lanes == 0 || !hasRoomForOperands(batch))
      return false;
    const size_t firstOperand = batch.operands.size();
    operands_.append(part, batch);
    addJob(part, program.segments[0], firstOperand, batch);
    finishLanes(part.lanes, batch);
    return true;
  }

  bool packSegment(Batch &batch) {
    const std::vector<Segment> &segments = rest_.slots->program.segments;
    const Segment &segment = segments[nextSegment_];
    if (batch.rows + segment.gateRows > maxRows_ || (!largeOperands_ && !hasRoomForOperands(batch)))
      return false;
    Run lane = rest_;
    lane.lanes = 1;
    if (!largeOperands_) {
      largeOperands_ = batch.operands.size();
      operands_.append(lane, batch);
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
    if (mergesTiles_)
      tiles_.note(*wavefront_, run, rows_->clock(), needsStep_);
    batch.slices += std::exchange(needsSlice_, false);
    if (std::exchange(needsStep_, false) || batch.steps.empty())
      batch.steps.push_back({static_cast<uint32_t>(batch.jobs.size()), 0, 0});
    Step &step = batch.steps.back();
    const int64_t firstGate = operands_.firstGate(run, 0);
    batch.jobs.push_back(
        {.firstGate = static_cast<uint64_t>(firstGate),
         .gateStep = run.lanes > 1 ? operands_.firstGate(run, 1) - firstGate : 0,
         .firstRow = batch.rows,
         .firstGroup = segment.firstGroup,
         .groupCount = segment.groupCount,
         .rowsBefore = segment.rowsBefore,
         .gateRows = segment.gateRows,
         .firstOperand = static_cast<uint32_t>(firstOperand),
         .lanes = static_cast<uint32_t>(run.lanes),
         .bundleLanes = run.slots->program.bundleLanes,
         .firstBundle = step.bundleCount,
         .sharesRegisters = run.slots->program.isLarge,
         .workerLabels = run.slots->program.isLarge
                             ? 0
                             : run.slots->program.registers *
                                   std::min<uint32_t>(run.lanes, run.slots->program.bundleLanes),
         .storeMode = corrects() ? StoreMode::Corrects : StoreMode::Computed,
         .corrections = corrects() ? run.slots->program.outputs : 0});
    ++step.jobCount;
    step.bundleCount += batch.jobs.back().bundleCount();
    batch.rows += batch.jobs.back().laneRows() * run.lanes;
    batch.andGates += segment.andCount * run.lanes;
  }

  void finishLanes(int64_t count, Batch &batch) {
    batch.slots += count;
    rest_.lanes -= count;
    for (size_t i = 0; i < rest_.stage->frame.indices.size() && rest_.lanes > 0; ++i)
      rest_.first[i] += rest_.stage->frame.laneStep(i) * count;
  }

  const Layout &layout_;
  uint64_t maxRows_;
  size_t maxJobs_;
  bool mergesTiles_;
  OperandBuilder operands_;
  TileMerger tiles_;
  size_t nextWavefront_ = 0;
  const WavefrontLayout *wavefront_ = nullptr;
  std::optional<WavefrontWalker> rows_;
  size_t nextRun_ = 0;
  Run rest_; // What is left of the current run.
  size_t nextSegment_ = 0;
  std::optional<size_t> largeOperands_; // Where this batch has those of the current large slot.
  bool needsStep_ = true;
  bool needsSlice_ = false;
};

} // namespace

std::unique_ptr<BatchStream> makeBatchStream(const Layout &layout, uint64_t maxRows,
                                             plan::Party party) {
  return std::make_unique<Packer>(layout, maxRows, party);
}

} // namespace wavegate::schedule
