// Packs runs into chunks. A run is cut only between bundles, and a large circuit only between
// segments, so the order of table rows is the same however large the chunks are.
#include "runtime/garble/packer.h"

#include "runtime/garble/step_merger.h"
#include "runtime/schedule/operand_builder.h"

#include <algorithm>
#include <list>
#include <optional>
#include <stdexcept>
#include <utility>

namespace wavegate::garble {
namespace {

using schedule::operandCount;
using schedule::Run;

/// Keeps a step's bundles countable in 32 bits, and progress visible where slots have no tables.
constexpr int64_t kMaxStripLanes = 1 << 19;

/// How far one job's runs have been packed.
struct Cursor {
  explicit Cursor(const Placement &given)
      : placement(given), layout(given.job->schedule().layout()),
        operands(layout, given.firstLabel),
        stretches(given.job->schedule(), given.job->scheme().division,
                  given.job->scheme().garbler) {}

  /// Returns false after the last run that this garbling has.
  bool fetchRun() {
    do {
      if (!stretches.next())
        return false;
    } while (stretches.garbler() != placement.job->scheme().garbler);
    rest = stretches.run();
    waits |= runs().startsStep();
    needsSlice |= runs().startsSlice();
    const size_t stage = rest.stage - layout.stages.data();
    const size_t slots = rest.slots - rest.stage->classes.data();
    code = &placement.job->classCode(stage, slots);
    firstGates = &placement.job->firstGate(stage, slots);
    return true;
  }

  [[nodiscard]] const schedule::RunWalker &runs() const { return stretches.whole(); }

  /// The number of the first gate of what is left of the run.
  [[nodiscard]] int64_t firstGate() const {
    return placement.firstGate + firstGates->evaluate(rest.first);
  }

  /// For a run with more than one lane left.
  [[nodiscard]] int64_t gateStride() const {
    Run second = rest;
    second.dropLanes(1);
    return firstGates->evaluate(second.first) - firstGates->evaluate(rest.first);
  }

  Placement placement;
  const schedule::Layout &layout;
  schedule::OperandBuilder operands;
  StretchWalker stretches;
  Run rest; ///< What is left of the current run.
  const ClassCode *code = nullptr;
  const plan::Affine *firstGates = nullptr;
  bool waits = false; ///< That run belongs to the next step.
  bool needsSlice = false;
  uint64_t packedStretch = 0; ///< The latest that a chunk has started.
};

class Packer final : public ChunkStream {
public:
  Packer(const std::vector<Placement> &placements, Order order, uint64_t maxRows, Role role)
      : capacity_(placements.at(0).job->workload().capacity), maxRows_(maxRows),
        cursors_(placements.begin(), placements.end()), at_(cursors_.begin()) {
    const GarbledJob &first = *placements[0].job;
    const bool hasTiles = first.scheme().tiling.slices != 0;
    // The garbler may need a second strip for each, to assign its labels.
    maxStrips_ = capacity_.strips / (hasTiles ? 2 : 1);
    goesOneByOne_ = hasTiles || order == Order::OneByOne;
    const bool mergesTiles = hasTiles && role == Role::Garbler;
    // All large circuits use one set of registers, so they cannot run at once.
    const bool mergesJobs =
        goesOneByOne_ && placements.size() > 1 && first.code().sharedLabels == 0;
    if (mergesTiles || mergesJobs)
      merger_.emplace(mergesTiles, mergesJobs);
  }

  bool next(Chunk &chunk) override {
    chunk.steps.clear();
    chunk.strips.clear();
    chunk.operands.clear();
    chunk.listed.clear();
    chunk.rows = chunk.andGates = chunk.slots = chunk.slices = 0;
    largeOperands_.reset();
    chunk.awaits = 0;
    while (findRun()) {
      if (at_->stretches.stretch() != at_->packedStretch) {
        if (!chunk.strips.empty())
          break;
        chunk.awaits = at_->packedStretch = at_->stretches.stretch();
      }
      if (chunk.strips.size() < maxStrips_ &&
          (at_->code->isLarge ? packSegment(chunk) : packBundles(chunk)))
        continue;
      if (chunk.strips.empty())
        throw std::logic_error("a table buffer is too small for one bundle");
      break;
    }
    if (merger_)
      merger_->reorder(chunk);
    return !chunk.strips.empty();
  }

private:
  /// Side by side, a step holds what each job in turn can run without waiting.
  bool findRun() {
    while (!cursors_.empty()) {
      const bool hasRun = at_->rest.lanes > 0 || at_->fetchRun();
      if (hasRun && !std::exchange(at_->waits, false))
        return true;
      if (!hasRun && merger_)
        merger_->endJob();
      at_ = hasRun ? std::next(at_) : cursors_.erase(at_);
      if (at_ == cursors_.end() || goesOneByOne_) {
        at_ = cursors_.begin();
        needsStep_ = true;
      }
    }
    return false;
  }

  [[nodiscard]] bool hasRoomForOperands(const Chunk &chunk) const {
    return chunk.operands.size() + operandCount(*at_->rest.slots->source) <= capacity_.operands;
  }

  bool packBundles(Chunk &chunk) {
    const ClassCode &code = *at_->code;
    Run part = at_->rest.firstLanes(kMaxStripLanes);
    int64_t room = part.lanes;
    if (const uint32_t rows = code.gateRows + (at_->runs().isOnBorder() ? code.outputs : 0);
        rows > 0)
      room = std::min<int64_t>(room, (maxRows_ - chunk.rows) / rows);
    // Counting costs as much as the operands themselves, and mostly all of them would fit.
    if (const size_t free = capacity_.listed - chunk.listed.size();
        operandCount(*part.slots->source) * part.lanes > free)
      if (const size_t listed = at_->operands.countListed(part); listed > 0)
        room = std::min<int64_t>(room, free / listed);
    if (room < part.lanes) {
      // Cutting a slice makes it two steps, which is not worth it in a chunk that is half full.
      part.lanes = chunk.rows > maxRows_ / 2 ? 0 : room - room % code.bundleLanes;
    }
    if (part.lanes == 0 || !hasRoomForOperands(chunk))
      return false;
    const size_t firstOperand = chunk.operands.size();
    at_->operands.append(part, chunk);
    addStrip(part, code.segments[0], firstOperand, chunk);
    finishLanes(part.lanes, chunk);
    return true;
  }

  bool packSegment(Chunk &chunk) {
    const std::vector<Segment> &segments = at_->code->segments;
    const Segment &segment = segments[nextSegment_];
    if (chunk.rows + segment.gateRows > maxRows_ || (!largeOperands_ && !hasRoomForOperands(chunk)))
      return false;
    const Run lane = at_->rest.firstLanes(1);
    if (!largeOperands_) {
      largeOperands_ = chunk.operands.size();
      at_->operands.append(lane, chunk);
    }
    needsStep_ |= segment.startsStep;
    addStrip(lane, segment, *largeOperands_, chunk);
    if (++nextSegment_ == segments.size()) {
      nextSegment_ = 0;
      largeOperands_.reset();
      finishLanes(1, chunk);
    }
    return true;
  }

  void addStrip(const Run &run, const Segment &segment, size_t firstOperand, Chunk &chunk) {
    const ClassCode &code = *at_->code;
    if (merger_)
      merger_->note(at_->runs(), needsStep_, code.storeGroups);
    chunk.slices += std::exchange(at_->needsSlice, false);
    if (std::exchange(needsStep_, false) || chunk.steps.empty())
      chunk.steps.push_back({static_cast<uint32_t>(chunk.strips.size()), 0, 0});
    Step &step = chunk.steps.back();
    chunk.strips.push_back(
        {.firstGate = static_cast<uint64_t>(at_->firstGate()),
         .gateStride = run.lanes > 1 ? at_->gateStride() : 0,
         .firstRow = chunk.rows,
         .firstGroup = segment.firstGroup,
         .groupCount = segment.groupCount,
         .rowsBefore = segment.rowsBefore,
         .gateRows = segment.gateRows,
         .firstOperand = static_cast<uint32_t>(firstOperand),
         .lanes = static_cast<uint32_t>(run.lanes),
         .bundleLanes = code.bundleLanes,
         .firstBundle = step.bundleCount,
         .sharesRegisters = code.isLarge,
         .workerLabels =
             code.isLarge ? 0 : code.registers * std::min<uint32_t>(run.lanes, code.bundleLanes),
         .storeMode = at_->runs().isOnBorder() ? StoreMode::Corrects : StoreMode::Computed,
         .corrections = at_->runs().isOnBorder() ? code.outputs : 0});
    ++step.stripCount;
    step.bundleCount += chunk.strips.back().bundleCount();
    chunk.rows += chunk.strips.back().laneRows() * run.lanes;
    chunk.andGates += segment.andCount * run.lanes;
  }

  void finishLanes(int64_t count, Chunk &chunk) {
    chunk.slots += count;
    at_->rest.dropLanes(count);
  }

  ChunkCapacity capacity_;
  uint64_t maxRows_;
  size_t maxStrips_;
  bool goesOneByOne_;
  std::optional<StepMerger> merger_;
  std::list<Cursor> cursors_; // Those that have runs left.
  std::list<Cursor>::iterator at_;
  size_t nextSegment_ = 0;
  std::optional<size_t> largeOperands_; // Where this chunk has those of the current large slot.
  bool needsStep_ = true;
};

} // namespace

std::unique_ptr<ChunkStream> packChunks(const std::vector<Placement> &placements, Order order,
                                        uint64_t maxRows, Role role) {
  return std::make_unique<Packer>(placements, order, maxRows, role);
}

} // namespace wavegate::garble
