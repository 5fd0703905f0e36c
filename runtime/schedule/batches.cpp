// Packs runs into batches. A run is cut only between bundles, and a large circuit only between
// segments, so the order of table rows is the same however large the batches are.
#include "runtime/schedule/operands.h"
#include "runtime/schedule/tiles.h"

#include <algorithm>
#include <list>
#include <optional>
#include <stdexcept>
#include <utility>

namespace wavegate::schedule {
namespace {

/// Keeps a step's bundles countable in 32 bits, and progress visible where slots have no tables.
constexpr int64_t kMaxJobLanes = 1 << 19;

/// How far one layout's runs have been packed.
struct Cursor {
  explicit Cursor(const Placement &placement) : layout(*placement.layout), operands(placement) {}

  /// Returns false after the last run.
  bool fetchRun() {
    while (!rows || nextRun == rows->runs().size()) {
      nextRun = 0;
      if (rows && rows->next()) {
        waits |= rows->startsStep();
        needsSlice |= rows->startsSlice();
        continue;
      }
      rows.reset();
      if (nextWavefront == layout.wavefronts.size())
        return false;
      wavefront = &layout.wavefronts[nextWavefront++];
      rows.emplace(*wavefront);
    }
    rest = rows->runs()[nextRun++];
    return true;
  }

  [[nodiscard]] bool corrects() const { return wavefront->isOnBorder(*rest.slots, rows->slice()); }

  void finishLanes(int64_t count) {
    rest.lanes -= count;
    for (size_t i = 0; i < rest.stage->frame.indices.size() && rest.lanes > 0; ++i)
      rest.first[i] += rest.stage->frame.laneStep(i) * count;
  }

  const Layout &layout;
  OperandBuilder operands;
  size_t nextWavefront = 0;
  const WavefrontLayout *wavefront = nullptr;
  std::optional<WavefrontWalker> rows;
  size_t nextRun = 0;
  Run rest;           ///< What is left of the current run.
  bool waits = false; ///< That run belongs to the next step.
  bool needsSlice = false;
};

class Packer final : public BatchStream {
public:
  Packer(const std::vector<Placement> &placements, const Assembly &assembly, uint64_t maxRows,
         plan::Party party)
      : capacity_(assembly.capacity), maxRows_(maxRows),
        // Alice may need a second job for each, to assign its labels.
        maxJobs_(capacity_.jobs / (assembly.tiling.slices != 0 ? 2 : 1)),
        mergesTiles_(assembly.tiling.slices != 0 && party == plan::Party::Alice),
        cursors_(placements.begin(), placements.end()), at_(cursors_.begin()) {}

  bool next(Batch &batch) override {
    batch.steps.clear();
    batch.jobs.clear();
    batch.operands.clear();
    batch.listed.clear();
    batch.rows = batch.andGates = batch.slots = batch.slices = 0;
    largeOperands_.reset();
    while (findRun()) {
      if (batch.jobs.size() < maxJobs_ &&
          (at_->rest.slots->program.isLarge ? packSegment(batch) : packBundles(batch)))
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
  /// A step holds what each layout in turn can run without waiting.
  bool findRun() {
    while (!cursors_.empty()) {
      const bool hasRun = at_->rest.lanes > 0 || at_->fetchRun();
      if (hasRun && !std::exchange(at_->waits, false))
        return true;
      at_ = hasRun ? std::next(at_) : cursors_.erase(at_);
      if (at_ == cursors_.end()) {
        at_ = cursors_.begin();
        needsStep_ = true;
      }
    }
    return false;
  }

  [[nodiscard]] bool hasRoomForOperands(const Batch &batch) const {
    return batch.operands.size() + operandCount(*at_->rest.slots->source) <= capacity_.operands;
  }

  bool packBundles(Batch &batch) {
    const Program &program = at_->rest.slots->program;
    Run part = at_->rest;
    part.lanes = std::min(part.lanes, kMaxJobLanes);
    int64_t room = part.lanes;
    if (const uint32_t rows = program.gateRows + (at_->corrects() ? program.outputs : 0); rows > 0)
      room = std::min<int64_t>(room, (maxRows_ - batch.rows) / rows);
    // Counting costs as much as the operands themselves, and mostly all of them would fit.
    if (const size_t free = capacity_.listed - batch.listed.size();
        operandCount(*part.slots->source) * part.lanes > free)
      if (const size_t listed = at_->operands.countListed(part); listed > 0)
        room = std::min<int64_t>(room, free / listed);
    if (room < part.lanes) {
      // Cutting a slice makes it two steps, which is not worth it in a batch that is half full.
      part.lanes = batch.rows > maxRows_ / 2 ? 0 : room - room % program.bundleLanes;
    }
    if (part.lanes == 0 || !hasRoomForOperands(batch))
      return false;
    const size_t firstOperand = batch.operands.size();
    at_->operands.append(part, batch);
    addJob(part, program.segments[0], firstOperand, batch);
    finishLanes(part.lanes, batch);
    return true;
  }

  bool packSegment(Batch &batch) {
    const std::vector<Segment> &segments = at_->rest.slots->program.segments;
    const Segment &segment = segments[nextSegment_];
    if (batch.rows + segment.gateRows > maxRows_ || (!largeOperands_ && !hasRoomForOperands(batch)))
      return false;
    Run lane = at_->rest;
    lane.lanes = 1;
    if (!largeOperands_) {
      largeOperands_ = batch.operands.size();
      at_->operands.append(lane, batch);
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
      tiles_.note(*at_->wavefront, run, at_->rows->clock(), needsStep_);
    batch.slices += std::exchange(at_->needsSlice, false);
    if (std::exchange(needsStep_, false) || batch.steps.empty())
      batch.steps.push_back({static_cast<uint32_t>(batch.jobs.size()), 0, 0});
    Step &step = batch.steps.back();
    const int64_t firstGate = at_->operands.firstGate(run, 0);
    batch.jobs.push_back(
        {.firstGate = static_cast<uint64_t>(firstGate),
         .gateStep = run.lanes > 1 ? at_->operands.firstGate(run, 1) - firstGate : 0,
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
         .storeMode = at_->corrects() ? StoreMode::Corrects : StoreMode::Computed,
         .corrections = at_->corrects() ? run.slots->program.outputs : 0});
    ++step.jobCount;
    step.bundleCount += batch.jobs.back().bundleCount();
    batch.rows += batch.jobs.back().laneRows() * run.lanes;
    batch.andGates += segment.andCount * run.lanes;
  }

  void finishLanes(int64_t count, Batch &batch) {
    batch.slots += count;
    at_->finishLanes(count);
  }

  BatchCapacity capacity_;
  uint64_t maxRows_;
  size_t maxJobs_;
  bool mergesTiles_;
  TileMerger tiles_;
  std::list<Cursor> cursors_; // Those that have runs left.
  std::list<Cursor>::iterator at_;
  size_t nextSegment_ = 0;
  std::optional<size_t> largeOperands_; // Where this batch has those of the current large slot.
  bool needsStep_ = true;
};

} // namespace

std::unique_ptr<BatchStream> makeBatchStream(const std::vector<Placement> &placements,
                                             uint64_t maxRows, plan::Party party) {
  return std::make_unique<Packer>(placements, *placements.at(0).layout->assembly, maxRows, party);
}

} // namespace wavegate::schedule
