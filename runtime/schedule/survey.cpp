// Walks a plan once before it runs, to count its work and to check that its slots cannot race.
#include "runtime/schedule/lanes.h"
#include "runtime/support/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace wavegate::schedule {
namespace {

enum class Timing { InTime, TooEarly, TooLate };

class Survey {
public:
  explicit Survey(Layout &layout)
      : layout_(layout), lanes_(layout), tallies_(layout.stages.size()) {
    for (size_t i = 0; i < tallies_.size(); ++i) {
      const StageLayout &stage = layout.stages[i];
      const std::vector<uint64_t> zeros(stage.source->classes.size());
      layout.stageTotals.push_back(
          {.classSlots = zeros, .classBorderSlots = zeros, .classWidestRuns = zeros});
      for (const ClassLayout &slots : stage.classes)
        tallies_[i].doubtfulReads.push_back(doubtfulReads(stage, *slots.source));
    }
  }

  void walk(const WavefrontLayout &wavefront) {
    // Where every stage runs ahead, each task counts as a slice.
    const bool isAllAhead = std::ranges::all_of(wavefront.stages, [](const StageLayout &stage) {
      return stage.source->pace == plan::Pace::Ahead;
    });
    for (WavefrontWalker rows(wavefront); rows.next();) {
      layout_.totals.slices += isAllAhead ? rows.startsStep() : rows.startsSlice();
      step_ += rows.startsStep();
      for (const Run &run : rows.runs())
        count(run, rows.slice(), wavefront.isOnBorder(*run.slots, rows.slice()));
      checkWrites(rows.runs());
    }
  }

private:
  struct Tally {
    std::vector<std::vector<const plan::Access *>> doubtfulReads; ///< For each class.
    int64_t slice = 0;
    uint64_t sliceSlots = 0;
    uint64_t step = 0;
  };

  void count(const Run &run, int64_t slice, bool isOnBorder) {
    const size_t stage = run.stage - layout_.stages.data();
    const size_t number = run.slots - run.stage->classes.data();
    Totals &totals = layout_.stageTotals[stage];
    Tally &tally = tallies_[stage];
    for (const plan::Access *read : tally.doubtfulReads[number])
      checkRead(*read, run, slice);
    if (totals.slices == 0 || slice != tally.slice) {
      ++totals.slices;
      tally.slice = slice;
      tally.sliceSlots = 0;
    }
    totals.steps += std::exchange(tally.step, step_) != step_;
    totals.slots += run.lanes;
    totals.andGates += run.lanes * run.slots->andGates;
    totals.classSlots[number] += run.lanes;
    totals.classBorderSlots[number] += isOnBorder ? run.lanes : 0;
    totals.classWidestRuns[number] = std::max<uint64_t>(totals.classWidestRuns[number], run.lanes);
    totals.widestSlice = std::max(totals.widestSlice, tally.sliceSlots += run.lanes);
  }

  /// Of a read from `slices` slices back and, if its stage is serial, `passes` passes back.
  [[nodiscard]] Timing timingOf(const StageLayout &reader, size_t store, int64_t slices,
                                int64_t passes) const {
    const plan::Stage &writer = *layout_.stores[store].writer->source;
    const uint32_t window = layout_.plan.stores[store].window;
    if (slices != 0)
      return slices < 0                        ? Timing::TooEarly
             : window != 0 && slices >= window ? Timing::TooLate
                                               : Timing::InTime;
    const bool isEarlierPass =
        &writer == reader.source && writer.pace == plan::Pace::Serial && passes > 0;
    return isEarlierPass || writer.pace == plan::Pace::Ahead || writer.step < reader.source->step
               ? Timing::InTime
               : Timing::TooEarly;
  }

  /// The reads of its own wavefront, less those that lie the same safe distance back in all slots.
  [[nodiscard]] std::vector<const plan::Access *>
  doubtfulReads(const StageLayout &stage, const plan::SlotClass &slots) const {
    std::vector<const plan::Access *> reads;
    for (const plan::Access &read : slots.reads)
      if (const StageLayout *writer = layout_.stores[read.store].writer;
          writer != nullptr && writer->wavefront == stage.wavefront &&
          !isAlwaysInTime(stage, slots, read))
        reads.push_back(&read);
    return reads;
  }

  [[nodiscard]] bool isAlwaysInTime(const StageLayout &stage, const plan::SlotClass &slots,
                                    const plan::Access &read) const {
    const StoreLayout &store = layout_.stores[read.store];
    const std::optional<int64_t> slices = plan::slicesBack(
        layout_.plan, *stage.source, slots, read, *store.writer->source, store.slice.constant());
    const plan::Affine last =
        plan::Affine::variable(layout_.sizes.size() + read.position.size() - 1);
    const plan::Affine *pass = read.position.back().unguardedAffine();
    const plan::Affine passes = pass == nullptr ? 0 : last - *pass;
    return slices && timingOf(stage, read.store, *slices,
                              passes.isConstant() ? passes.constant() : 0) == Timing::InTime;
  }

  [[noreturn]] void reject(const Run &run, int64_t lane, std::string_view problem, size_t store) {
    fail(Fault::Input, "invalid plan: stage {}, class {}: the slot at [{}] {} {}",
         run.stage->source->name, run.slots->source->name,
         fmt::join(lanes_.indices(run, lane), "]["), problem, layout_.plan.stores[store].name);
  }

  /// Whether the affine indices alone put a read in time, whatever the others are. They change
  /// evenly, so the run's two ends speak for all of it.
  [[nodiscard]] bool isInTimeAtEnds(const plan::Access &read, const Run &run, int64_t slice) {
    const plan::Affine &written = layout_.stores[read.store].slice;
    for (const int64_t lane : {int64_t{0}, run.lanes - 1}) {
      int64_t slices = plan::checkedSubtract(slice, written.constant());
      for (size_t k = 0; k < read.position.size(); ++k) {
        if (written.coefficient(k) == 0)
          continue;
        const plan::Affine *index = read.position[k].unguardedAffine();
        int64_t term = 0;
        if (index == nullptr ||
            __builtin_mul_overflow(written.coefficient(k), lanes_.value(*index, run, lane),
                                   &term) ||
            __builtin_sub_overflow(slices, term, &slices))
          return false;
      }
      if (timingOf(*run.stage, read.store, slices, 0) != Timing::InTime)
        return false;
    }
    return true;
  }

  void checkRead(const plan::Access &read, const Run &run, int64_t slice) {
    const StoreLayout &store = layout_.stores[read.store];
    // Along an even read the slice changes evenly, so its two ends speak for all of it.
    const std::optional<plan::Interval> inside = lanes_.lanesInside(read, run);
    if (!inside && isInTimeAtEnds(read, run, slice))
      return;
    const auto [first, last] = inside.value_or(plan::Interval{0, run.lanes - 1});
    const int64_t stride = inside && first < last ? last - first : 1;
    for (int64_t lane = first; lane <= last; lane += stride) {
      const std::span<const int64_t> position = lanes_.position(read, run, lane);
      if (!store.contains(position))
        continue;
      const Timing timing = timingOf(
          *run.stage, read.store, plan::checkedSubtract(slice, store.slice.evaluate(position)),
          plan::checkedSubtract(lanes_.indices(run, lane).back(), position.back()));
      if (timing == Timing::TooEarly)
        reject(run, lane, "reads a position that is not yet written in", read.store);
      if (timing == Timing::TooLate)
        reject(run, lane, "reads a position that is no longer kept in", read.store);
    }
  }

  /// Slots write their own positions at one lag a store, so only runs of one row can collide.
  void checkWrites(const std::vector<Run> &runs) {
    for (auto a = runs.begin(); a != runs.end(); ++a) {
      for (auto b = runs.begin(); b != a; ++b) {
        if (a->firstLane >= b->firstLane + b->lanes || b->firstLane >= a->firstLane + a->lanes)
          continue;
        const int64_t lane = std::max<int64_t>(b->firstLane - a->firstLane, 0);
        // One class twice at a position would also repeat its gate numbers.
        if (a->slots == b->slots)
          fail(Fault::Input, "invalid plan: stage {}, class {}: its pieces overlap at [{}]",
               a->stage->source->name, a->slots->source->name,
               fmt::join(lanes_.indices(*a, lane), "]["));
        for (const plan::Access &write : a->slots->source->writes)
          if (std::ranges::count(b->slots->source->writes, write.store, &plan::Access::store) > 0)
            reject(*a, lane, "is not the only one to write its position in", write.store);
      }
    }
  }

  Layout &layout_;
  LaneEvaluator lanes_;
  std::vector<Tally> tallies_; // For each stage.
  uint64_t step_ = 0;
};

/// Walking would take half a minute to reach the limit, so a sample of the slices comes first.
void requireFewRows(const WavefrontLayout &wavefront) {
  constexpr int64_t kSamples = 256;
  int64_t rows = 0;
  for (const StageLayout &stage : wavefront.stages) {
    if (stage.frame.box.size() <= 2)
      continue;
    const int64_t stride = std::max<int64_t>(stage.slices.count() / kSamples, 1);
    RowWalker walker;
    for (int64_t slice = stage.slices.low + stride / 2; slice <= stage.slices.high;
         slice += stride) {
      walker.start(stage, slice);
      rows += stride * std::min(walker.countRows(kMaxStageRows / stride), kMaxStageRows + 1);
      if (rows > kMaxStageRows)
        refuseRows(*stage.source);
    }
  }
}

} // namespace

void survey(Layout &layout) {
  for (const WavefrontLayout &wavefront : layout.wavefronts)
    requireFewRows(wavefront);
  Survey walker(layout);
  for (const WavefrontLayout &wavefront : layout.wavefronts)
    walker.walk(wavefront);
  Totals &all = layout.totals;
  for (const Totals &own : layout.stageTotals) {
    all.slots += own.slots;
    all.andGates += own.andGates;
    all.widestSlice = std::max(all.widestSlice, own.widestSlice);
  }
}

} // namespace wavegate::schedule
