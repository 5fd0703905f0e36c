#include "runtime/schedule/layout.h"

#include "runtime/schedule/portions.h"
#include "runtime/schedule/reuse.h"
#include "runtime/support/error.h"

#include <algorithm>

namespace wavegate::schedule {
namespace {

using plan::Affine;
using plan::checkedAdd;
using plan::checkedMultiply;
using plan::Interval;

/// A task has about as many slots as fill a large GPU, but few enough slices for memory to keep.
/// Both numbers set the order of slots, which stored preparations rely on.
constexpr int64_t kTaskSlots = 1 << 17;
constexpr int64_t kMaxTaskSlices = 1 << 8;

/// An expression of the sizes and indices, over other variables.
Affine restated(const Affine &affine, std::span<const int64_t> sizes,
                std::span<const Affine> indices) {
  std::vector<Affine> variables(sizes.begin(), sizes.end());
  variables.insert(variables.end(), indices.begin(), indices.end());
  return affine.substitute(variables);
}

std::vector<Outline> outlinesOf(const plan::SlotClass &slots, const StageLayout &stage,
                                std::span<const Interval> domain, std::span<const int64_t> sizes) {
  const Frame &frame = stage.frame;
  std::vector<Outline> outlines;
  for (const plan::Piece &source : slots.region) {
    plan::Piece piece;
    const auto confine = [&](const Affine &value, Interval values) {
      piece.insert(piece.end(), {value - values.low, values.high - value});
    };
    for (const Affine &constraint : source)
      piece.push_back(restated(constraint, sizes, frame.indices));
    for (size_t i = 0; i < domain.size(); ++i)
      confine(frame.indices[i], domain[i]);
    if (const std::optional<plan::Band> &band = stage.source->band)
      confine(restated(band->form, sizes, frame.indices), band->values);
    if (Outline outline(piece, frame.box); !outline.slices().empty())
      outlines.push_back(std::move(outline));
  }
  return outlines;
}

void narrowToBand(StageLayout &stage, const plan::Band &band, std::span<const int64_t> sizes) {
  std::vector<Affine> indices(stage.frame.indices.size());
  for (size_t i = 0; i < indices.size(); ++i)
    indices[i] = Affine::variable(i);
  const Affine form = restated(band.form, sizes, indices) - band.values.low;
  const int64_t stride =
      form.substitute(stage.frame.indices).coefficient(stage.frame.box.size() - 1);
  const int64_t distance = std::max(stride, checkedMultiply(stride, -1));
  const int64_t width = band.values.count() - 1;
  if (stride == 0 || width < 0 || width / distance >= stage.rowLanes - 1)
    return;
  stage.band = {form, {0, width}};
  stage.bandStride = distance;
  stage.rowLanes = width / distance + 1;
}

/// `mostGates` bounds the AND gates of the stages so far, so that no count of them overflows.
StageLayout layOutStage(const plan::Stage &stage, const std::vector<Interval> &domain, bool runs,
                        const Layout &layout, double &mostGates) {
  StageLayout result{.source = &stage,
                     .domain = domain,
                     .frame = makeFrame(stage.schedule, domain, stage.pace == plan::Pace::Serial)};
  if (!runs)
    return result;
  double gates = 0;
  for (const plan::SlotClass &slots : stage.classes)
    gates += layout.plan.circuits[slots.circuit].andCount();
  for (const Interval &values : domain)
    gates *= values.count();
  mostGates += gates;
  if (mostGates >= 0x1p63)
    fail(Fault::Input, "{} is too large: the count of its gates does not fit in 64 bits",
         stage.name);
  if (volume(domain) == 0)
    return result;
  result.rowLanes = result.frame.box.back().count();
  if (stage.band)
    narrowToBand(result, *stage.band, layout.sizes);

  for (const plan::SlotClass &slots : stage.classes) {
    result.classes.push_back({&slots, layout.plan.circuits[slots.circuit].andCount(),
                              outlinesOf(slots, result, domain, layout.sizes)});
    for (const Outline &piece : result.classes.back().pieces)
      result.slices = result.slices.hull(
          {checkedAdd(piece.slices().low, slots.lag), checkedAdd(piece.slices().high, slots.lag)});
  }
  return result;
}

WavefrontLayout layOutWavefront(std::span<StageLayout> stages, Tiling tiling) {
  WavefrontLayout result{stages};
  int64_t slots = 0;
  for (const StageLayout &stage : stages) {
    result.slices = result.slices.hull(stage.slices);
    slots = std::max(slots, stage.sliceVolume());
  }
  if (result.slices.count() > kMaxStageRows / std::ssize(stages) ||
      result.slices.high > INT64_MAX / 2)
    refuseRows(*stages.front().source);
  result.taskSlices = std::clamp<int64_t>(kTaskSlots * tiling.taskScale / (slots + 1), 1,
                                          kMaxTaskSlices * tiling.taskScale);
  if (tiling.slices != 0 && result.slices.count() > tiling.slices) {
    result.tileSlices = tiling.slices;
    result.taskSlices = std::max<int64_t>(result.taskSlices / tiling.slices, 2) * tiling.slices;
  }
  return result;
}

void layOutWavefronts(Layout &layout, const std::set<size_t> &untiledStages) {
  for (size_t first = 0; first < layout.stages.size();
       first += layout.wavefronts.back().stages.size()) {
    const std::span own =
        std::span(layout.stages).subspan(first, plan::wavefrontOf(layout.plan, first).size());
    Tiling tiling = layout.tiling;
    for (size_t i = 0; i < own.size(); ++i) {
      own[i].wavefront = layout.wavefronts.size();
      if (!own[i].classes.empty() && untiledStages.contains(first + i))
        tiling.slices = 0;
    }
    layout.wavefronts.push_back(layOutWavefront(own, tiling));
  }
}

} // namespace

std::vector<Interval> boxAt(const std::vector<plan::Bounds> &box, std::span<const int64_t> sizes) {
  std::vector<Interval> intervals;
  intervals.reserve(box.size());
  for (const plan::Bounds &bounds : box)
    intervals.push_back(bounds.at(sizes));
  return intervals;
}

int64_t volume(std::span<const Interval> box) {
  int64_t product = 1;
  for (const Interval &interval : box)
    product = checkedMultiply(product, interval.count());
  return product;
}

Affine rowMajor(std::span<const Interval> box) {
  Affine number;
  for (size_t i = 0; i < box.size(); ++i)
    number = number * box[i].count() + Affine::variable(i) - box[i].low;
  return number;
}

void refuseRows(const plan::Stage &stage) {
  fail(Fault::Input,
       "the grid {} is too large: its slices pass the limit of {} rows; use smaller sizes",
       stage.name, kMaxStageRows);
}

int64_t StageLayout::sliceVolume() const {
  return checkedMultiply(volume(std::span(frame.box).subspan(1, frame.box.size() - 2)), rowLanes);
}

Layout::Layout(const plan::Plan &source, std::vector<int64_t> values,
               std::optional<plan::Party> party, Tiling given,
               const std::set<size_t> &untiledStages, Entering entering)
    : plan(source), sizes(std::move(values)), computedBy(party), tiling(given) {
  double mostGates = 0;
  for (const plan::Stage &stage : plan.stages)
    stages.push_back(layOutStage(stage, boxAt(stage.domain, sizes), runs(stage), *this, mostGates));
  layOutWavefronts(*this, untiledStages);
  layOutStores(*this, entering);
  const std::vector<Interval> lives = livesOf(*this);
  // A trial, so that a job with too many labels is refused before its slices are walked.
  placeStores(plan, stores, lives);
  survey(*this);
  noteNeedForZeros(*this);
  memoryLabels = zeroedLabels = placeStores(plan, stores, lives);
}

Layout::Layout(const Layout &whole, const Portions &portions, size_t number)
    : plan(whole.plan), sizes(whole.sizes), tiling(whole.tiling) {
  double mostGates = 0;
  for (const StageLayout &stage : whole.stages) {
    const auto domain = portions.domainOf(stage, number);
    stages.push_back(layOutStage(*stage.source, domain.value_or(stage.domain),
                                 domain && runs(*stage.source), *this, mostGates));
  }
  layOutWavefronts(*this, {});
  portions.layOutStores(*this, number);
  survey(*this);
}

} // namespace wavegate::schedule
