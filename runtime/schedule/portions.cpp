#include "runtime/schedule/portions.h"

#include "runtime/schedule/reuse.h"
#include "runtime/support/error.h"

namespace wavegate::schedule {

std::unique_ptr<Portions> Portions::find(const Layout &whole) try {
  const int64_t wanted = whole.tiling.portionLabels;
  if (wanted == 0 || whole.tiling.slices != 0 || whole.memoryLabels / 2 <= uint64_t(wanted))
    return nullptr;
  Cuts cuts = findCuts(whole, wanted);
  if (cuts.stores.empty())
    return nullptr;
  std::unique_ptr<Portions> portions(new Portions(whole, std::move(cuts)));
  return portions->memoryLabels() <= whole.memoryLabels / 2 ? std::move(portions) : nullptr;
} catch (const Error &) {
  return nullptr; // The cuts pass a limit that the whole job keeps.
}

Portions::Portions(const Layout &whole, Cuts cuts)
    : whole_(whole), cuts_(std::move(cuts)), stores_(whole.stores) {
  countRanges();
  placeCutStores();
  const int64_t fitting = whole.tiling.portionLabels / std::max<int64_t>(cutLabels_, 1);
  cuts_.stretch(std::max(fitting, (ranges_ - 1) / mostRanges() + 1));
  countRanges();
  placeCutStores();
  placeOtherStores();
}

void Portions::countRanges() {
  plan::Interval ranges;
  for (const auto &[number, cut] : cuts_.wavefronts)
    for (const StageLayout &stage : whole_.wavefronts[number].stages)
      if (const plan::Interval values = stage.domain[cut.axis]; !values.empty())
        ranges = ranges.hull({cut.rangeOf(values.low), cut.rangeOf(values.high)});
  for (auto *cuts : {&cuts_.wavefronts, &cuts_.stores})
    for (auto &[number, cut] : *cuts)
      cut.origin = cut.range(ranges.low).low;
  ranges_ = ranges.count();
}

/// Each range pays again for every level of gates, so its levels must stay wide enough to fill a
/// GPU, or to be worth an exchange.
int64_t Portions::mostRanges() const {
  constexpr uint64_t kLabelsForAGateOfALevel = 256;
  constexpr double kMost = 1 << 16;
  double gates = 0;
  double levels = 1;
  for (size_t number = 0; number < whole_.stages.size(); ++number) {
    const StageLayout &stage = whole_.stages[number];
    if (!streams(stage))
      continue;
    uint32_t depth = 1;
    for (const ClassLayout &slots : stage.classes)
      depth = std::max(depth, whole_.plan.circuits[slots.source->circuit].andDepth());
    const Totals &totals = whole_.stageTotals[number];
    gates += totals.andGates + totals.slots;
    levels += static_cast<double>(totals.steps) * depth;
  }
  const uint64_t width = whole_.tiling.portionLabels / kLabelsForAGateOfALevel + 1;
  return std::clamp(gates / levels / width, 1.0, kMost);
}

void Portions::placeCutStores() {
  const std::vector<plan::Interval> all = livesOf(whole_);
  std::vector<plan::Interval> lives(all.size());
  for (const auto &[number, cut] : cuts_.stores) {
    StoreLayout &store = stores_[number];
    std::vector<plan::Interval> box = store.shape;
    box[cut.axis] = cut.range(0);
    if (volume(box) > UINT32_MAX)
      refuseLabels(whole_.plan.stores[number]);
    store.planeLabels = volume(box);
    store.ringSlices = 0;
    store.band = nullptr;
    lives[number] = all[number];
  }
  cutLabels_ = placeStores(whole_.plan, stores_, lives);
}

void Portions::placeOtherStores() {
  const int64_t count = std::ssize(cuts_.phases);
  std::vector<plan::Interval> times;
  times.reserve(count);
  for (const Phase phase : cuts_.phases) {
    const int64_t number = std::ssize(times);
    const int64_t time = phase == Phase::Before      ? number
                         : phase == Phase::Streaming ? count
                                                     : count + 1 + number;
    times.push_back({time, time});
  }
  std::vector<plan::Interval> lives = livesOf(whole_, times);
  for (const auto &[number, cut] : cuts_.stores)
    lives[number] = {};
  memoryLabels_ = placeStores(whole_.plan, stores_, lives, cutLabels_);
}

std::optional<std::vector<plan::Interval>> Portions::domainOf(const StageLayout &stage,
                                                              size_t portion) const {
  if (cuts_.phases[stage.wavefront] != phaseOf(portion))
    return std::nullopt;
  const auto cut = cuts_.wavefronts.find(stage.wavefront);
  return cut == cuts_.wavefronts.end() ? stage.domain
                                       : cut->second.apply(stage.domain, portion - 1);
}

void Portions::layOutStores(Layout &layout, size_t portion) const {
  const Phase phase = phaseOf(portion);
  layout.stores = stores_;
  layout.memoryLabels = memoryLabels_;
  layout.zeroedLabels = phase == Phase::Before      ? memoryLabels_
                        : phase == Phase::Streaming ? cutLabels_
                                                    : 0;
  for (size_t number = 0; number < stores_.size(); ++number) {
    StoreLayout &store = layout.stores[number];
    const auto found = cuts_.stores.find(number);
    const bool isCut = found != cuts_.stores.end();
    store.enters &= phase == (isCut ? Phase::Streaming : Phase::Before);
    store.leaves &= phase == (isCut ? Phase::Streaming : Phase::After);
    if (!isCut || phase != Phase::Streaming)
      continue;
    const Cut &cut = found->second;
    std::vector<plan::Interval> box = store.shape;
    box[cut.axis] = cut.range(portion - 1);
    store.offset = rowMajor(box);
    store.shape = cut.apply(store.shape, portion - 1);
  }
}

} // namespace wavegate::schedule
