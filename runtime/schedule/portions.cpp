#include "runtime/schedule/portions.h"

#include "runtime/schedule/reuse.h"
#include "runtime/support/error.h"

namespace wavegate::schedule {
namespace {

constexpr int64_t kMostPortionsOfAKind = 1 << 16;

/// Narrows a store to one of `parts` parts, and returns whether there is such a part.
bool narrowToPart(StoreLayout &store, int64_t part, int64_t parts) {
  if (part < 0 || part >= parts)
    return false;
  const auto longest = std::ranges::max_element(store.shape, {}, &plan::Interval::count);
  if (longest == store.shape.end() || parts == 1)
    return part == 0;
  const Cut cut{static_cast<size_t>(longest - store.shape.begin()), longest->low,
                longest->count() / parts + 1};
  store.shape = cut.apply(store.shape, part);
  return true;
}

} // namespace

std::unique_ptr<Portions> Portions::find(const Layout &whole) {
  const uint64_t wanted = whole.tiling.portionLabels;
  if (wanted == 0 || whole.tiling.slices != 0 || whole.memoryLabels <= 2 * wanted)
    return nullptr;
  std::unique_ptr<Portions> portions;
  try {
    portions.reset(new Portions(whole, findCuts(whole, wanted)));
  } catch (const Error &) {
    portions = nullptr; // The cuts pass a limit that the whole job keeps.
  }
  if (portions && portions->memoryLabels() <= whole.memoryLabels / 2)
    return portions;
  portions.reset(new Portions(whole, {std::vector(whole.wavefronts.size(), Phase::Before)}));
  return std::max(portions->loads_, portions->unloads_) > 3 ? std::move(portions) : nullptr;
}

Portions::Portions(const Layout &whole, Cuts cuts)
    : whole_(whole), cuts_(std::move(cuts)), stores_(whole.stores) {
  countRanges();
  placeCutStores();
  const int64_t fitting = whole.tiling.portionLabels / std::max<int64_t>(cutLabels_, 1);
  cuts_.stretch(std::max(fitting, ranges_ / mostRanges() + 1));
  countRanges();
  placeCutStores();
  placeOtherStores();
  loads_ = portionsToMove(&StoreLayout::enters);
  unloads_ = portionsToMove(&StoreLayout::leaves);
}

int64_t Portions::portionsToMove(bool StoreLayout::*moves) const {
  uint64_t labels = 0;
  for (size_t number = 0; number < stores_.size(); ++number)
    if (stores_[number].*moves && !cuts_.stores.contains(number))
      labels += uint64_t{stores_[number].planeLabels} * whole_.plan.stores[number].bits;
  const int64_t parts =
      std::min<int64_t>(labels / whole_.tiling.portionLabels + 1, kMostPortionsOfAKind);
  // Slots need their stores whole, so they cannot share a portion with a part of one.
  return parts + (parts > 1);
}

std::optional<Phase> Portions::phaseOf(int64_t portion) const {
  const int64_t range = portion - loads_;
  if (range < -1 || range > ranges_)
    return std::nullopt;
  return range == -1 ? Phase::Before : range == ranges_ ? Phase::After : Phase::Streaming;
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
    const size_t axis = cuts_.wavefronts.at(stage.wavefront).axis;
    const bool dividesSteps = countsSlices(whole_.wavefronts[stage.wavefront], axis);
    levels += (dividesSteps ? 1.0 : totals.steps) * depth;
  }
  const uint64_t width = whole_.tiling.portionLabels / kLabelsForAGateOfALevel + 1;
  return std::clamp<double>(gates / levels / width, 1, kMostPortionsOfAKind);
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
                                       : cut->second.apply(stage.domain, portion - loads_);
}

void Portions::layOutStores(Layout &layout, size_t portion) const {
  const bool isRange = phaseOf(portion) == Phase::Streaming;
  const int64_t range = static_cast<int64_t>(portion) - loads_;
  layout.stores = stores_;
  layout.memoryLabels = memoryLabels_;
  layout.zeroedLabels = portion == 0 ? memoryLabels_ : isRange ? cutLabels_ : 0;
  for (size_t number = 0; number < stores_.size(); ++number) {
    StoreLayout &store = layout.stores[number];
    const auto found = cuts_.stores.find(number);
    if (found == cuts_.stores.end()) {
      const int64_t untilEnd = count() - 1 - portion;
      store.enters = store.enters && narrowToPart(store, portion, std::max<int64_t>(loads_ - 1, 1));
      store.leaves =
          store.leaves && narrowToPart(store, untilEnd, std::max<int64_t>(unloads_ - 1, 1));
    } else if (isRange) {
      const Cut &cut = found->second;
      std::vector<plan::Interval> box = store.shape;
      box[cut.axis] = cut.range(range);
      store.offset = rowMajor(box);
      store.shape = cut.apply(store.shape, range);
    } else {
      store.enters = store.leaves = false;
    }
  }
}

} // namespace wavegate::schedule
