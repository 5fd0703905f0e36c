// How each store's labels are arranged.
#include "runtime/schedule/reuse.h"

#include <algorithm>

namespace wavegate::schedule {
namespace {

/// Whether a stage that runs uses each store.
std::vector<bool> findUsedStores(const Layout &layout) {
  std::vector<bool> used(layout.stores.size());
  for (const plan::Stage &stage : layout.plan.stages)
    for (const plan::SlotClass &slots : stage.classes)
      for (const auto *accesses : {&slots.reads, &slots.writes})
        for (const plan::Access &access : *accesses)
          if (layout.runs(stage))
            used[access.store] = true;
  return used;
}

void noteInterface(Layout &layout, const std::vector<bool> &used, Entering entering) {
  const size_t inputs = plan::storeCount(layout.plan.inputs);
  const size_t outputs = plan::storeCount(layout.plan.outputs);
  for (size_t i = 0; i < layout.stores.size(); ++i) {
    StoreLayout &store = layout.stores[i];
    store.enters = used[i] ? layout.plan.stores[i].knownBy && store.writer == nullptr
                           : i < inputs && entering == Entering::AllInputs;
    store.leaves = !layout.computedBy && i >= inputs && i < inputs + outputs;
  }
  if (layout.computedBy)
    for (const size_t store : plan::derivedStores(layout.plan, *layout.computedBy))
      layout.stores[store].leaves = true;
}

void noteWriters(Layout &layout) {
  for (const StageLayout &stage : layout.stages) {
    if (!layout.runs(*stage.source))
      continue;
    for (const plan::SlotClass &slots : stage.source->classes) {
      for (const plan::Access &write : slots.writes) {
        layout.stores[write.store].writer = &stage;
        layout.stores[write.store].slice = stage.frame.coordinates[0] + slots.lag;
      }
    }
  }
}

void noteReaches(Layout &layout) {
  std::vector<int64_t> reaches(layout.stores.size());
  for (const StageLayout &stage : layout.stages) {
    for (const plan::SlotClass &slots : stage.source->classes) {
      for (const plan::Access &read : slots.reads) {
        const StageLayout *writer = layout.stores[read.store].writer;
        const uint32_t window = layout.plan.stores[read.store].window;
        if (writer != nullptr && writer->wavefront == stage.wavefront &&
            writer->source->pace != plan::Pace::Ahead)
          reaches[read.store] = window == 0 ? kMaxStageRows : window - 1;
      }
    }
  }
  for (StageLayout &stage : layout.stages)
    for (ClassLayout &slots : stage.classes)
      for (const plan::Access &write : slots.source->writes)
        slots.reach = std::max(slots.reach, reaches[write.store]);
}

/// Whether the slice is a number whose digits are the indices that it depends on.
bool countsInDigits(const StageLayout &stage) {
  std::vector<std::pair<int64_t, int64_t>> digits;
  for (size_t i = 0; i < stage.domain.size(); ++i)
    if (const int64_t weight = stage.source->schedule[i]; weight != 0)
      digits.emplace_back(std::max(weight, plan::checkedMultiply(weight, -1)),
                          stage.domain[i].count());
  std::ranges::sort(digits);
  int64_t reach = 0;
  for (const auto &[weight, count] : digits) {
    if (count > 1 && weight <= reach)
      return false;
    reach = plan::checkedAdd(reach, plan::checkedMultiply(weight, count - 1));
  }
  return true;
}

/// The domain, with one value left of each index that a slice and the others give away: its digits,
/// or else the longest. Under a steep schedule that is far smaller than the frame's box.
std::vector<plan::Interval> boxWithinSlice(const StageLayout &stage) {
  std::vector<plan::Interval> box = stage.domain;
  const bool hasDigits = countsInDigits(stage);
  plan::Interval *longest = nullptr;
  for (size_t i = 0; i < box.size(); ++i) {
    if (stage.source->schedule[i] == 0)
      continue;
    if (hasDigits)
      box[i].high = box[i].low;
    else if (longest == nullptr || box[i].count() > longest->count())
      longest = &box[i];
  }
  if (longest != nullptr)
    longest->high = longest->low;
  return box;
}

/// Makes the store a ring of slices, if that takes fewer labels than `plane`. Returns the labels.
int64_t tryRing(const Layout &layout, const plan::Store &source, StoreLayout &store,
                int64_t plane) {
  const StageLayout &writer = *store.writer;
  const WavefrontLayout &wavefront = layout.wavefronts[writer.wavefront];
  int64_t slices = writer.frame.box[0].count();
  if (source.window != 0) {
    const bool spansTask = wavefront.tileSlices != 0 || writer.source->pace == plan::Pace::Ahead;
    slices = std::min(slices, source.window + (spansTask ? wavefront.taskSlices - 1 : 0));
  }
  const std::vector<plan::Interval> rest = boxWithinSlice(writer);
  const bool isSparse = volume(rest) < writer.sliceVolume() / 2;
  const int64_t sliceLabels = isSparse ? volume(rest) : writer.sliceVolume();
  if (slices == 0 || slices > UINT32_MAX || sliceLabels > (plane - 1) / slices)
    return plane;
  store.ringSlices = slices;
  if (isSparse) {
    std::vector<plan::Affine> indices(rest.size());
    for (size_t i = 0; i < rest.size(); ++i)
      indices[i] = rest[i].count() == 1 ? plan::Affine(rest[i].low) : plan::Affine::variable(i);
    store.offset = rowMajor(rest).substitute(indices);
    return slices * sliceLabels;
  }
  std::vector<plan::Interval> box(writer.frame.box.begin() + 1, writer.frame.box.end());
  std::vector<plan::Affine> coordinates(writer.frame.coordinates.begin() + 1,
                                        writer.frame.coordinates.end());
  if (writer.band) {
    store.band = &*writer.band;
    box.back() = {0, writer.rowLanes - 1};
    coordinates.back() = 0;
  }
  store.offset = rowMajor(box).substitute(coordinates);
  return slices * writer.sliceVolume();
}

} // namespace

bool StoreLayout::contains(std::span<const int64_t> position) const {
  return std::equal(shape.begin(), shape.end(), position.begin(),
                    [](plan::Interval values, int64_t index) { return values.contains(index); }) &&
         (band == nullptr || band->values.contains(band->form.evaluate(position)));
}

int64_t StoreLayout::address(std::span<const int64_t> position) const {
  if (!contains(position))
    return kNoAddress;
  int64_t start = base + offset.evaluate(position);
  if (ringSlices == 0)
    return start;
  if (band != nullptr)
    start += band->form.evaluate(position) / writer->bandStride;
  const int64_t turn = slice.evaluate(position) % ringSlices;
  return start + (turn < 0 ? turn + ringSlices : turn) * (planeLabels / ringSlices);
}

void layOutStores(Layout &layout, Entering entering) {
  layout.stores.resize(layout.plan.stores.size());
  noteWriters(layout);
  noteReaches(layout);
  const std::vector<bool> used = findUsedStores(layout);
  noteInterface(layout, used, entering);
  const size_t interface =
      plan::storeCount(layout.plan.inputs) + plan::storeCount(layout.plan.outputs);
  for (size_t i = 0; i < layout.stores.size(); ++i) {
    const plan::Store &source = layout.plan.stores[i];
    StoreLayout &store = layout.stores[i];
    store.shape = boxAt(source.shape, layout.sizes);
    store.offset = rowMajor(store.shape);
    int64_t plane = used[i] || store.enters || store.leaves ? volume(store.shape) : 0;
    if (plane > 0 && i >= interface && store.writer != nullptr && !source.shape.empty() &&
        source.shape == store.writer->source->domain)
      plane = tryRing(layout, source, store, plane);
    if (plane > UINT32_MAX)
      refuseLabels(source);
    store.planeLabels = plane;
  }
}

} // namespace wavegate::schedule
