#include "runtime/schedule/layout.h"

#include "runtime/support/error.h"

#include <algorithm>

namespace wavegate::schedule {
namespace {

using plan::Affine;
using plan::checkedAdd;
using plan::checkedMultiply;
using plan::Interval;

/// Bounds the time that walking a plan can take before any gate has run.
constexpr int64_t kMaxStageRows = int64_t{1} << 28;
/// Enough for a batch to be cut by its tables, unless its slices are tiny.
constexpr BatchCapacity kUsualCapacity = {.jobs = 1 << 12, .operands = 1 << 15, .listed = 1 << 18};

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

/// Numbers the points of `box` from 0, the last variable running fastest.
Affine rowMajor(std::span<const Interval> box) {
  Affine number;
  for (size_t i = 0; i < box.size(); ++i)
    number = number * box[i].count() + Affine::variable(i) - box[i].low;
  return number;
}

std::vector<plan::Piece> piecesInFrame(const plan::SlotClass &slots, const Frame &frame,
                                       std::span<const Interval> domain,
                                       std::span<const int64_t> sizes) {
  std::vector<Affine> variables(sizes.begin(), sizes.end());
  variables.insert(variables.end(), frame.indices.begin(), frame.indices.end());
  std::vector<plan::Piece> pieces;
  for (const plan::Piece &source : slots.region) {
    plan::Piece &piece = pieces.emplace_back();
    for (const Affine &constraint : source)
      piece.push_back(constraint.substitute(variables));
    for (size_t i = 0; i < domain.size(); ++i) {
      piece.push_back(frame.indices[i] - domain[i].low);
      piece.push_back(domain[i].high - frame.indices[i]);
    }
  }
  return pieces;
}

StageLayout layOutStage(const plan::Stage &stage, Layout &layout, int64_t &nextGate) {
  const std::vector<Interval> domain = boxAt(stage.domain, layout.sizes);
  StageLayout result{.source = &stage, .frame = makeFrame(stage.schedule, domain)};
  const int64_t positions = volume(domain);
  if (positions == 0 || stage.classes.empty())
    return result;

  const auto [earliest, latest] =
      std::ranges::minmax_element(stage.classes, {}, &plan::SlotClass::lag);
  std::vector<Interval> rows(result.frame.box.begin(), result.frame.box.end() - 1);
  result.slices =
      rows[0] = {checkedAdd(rows[0].low, earliest->lag), checkedAdd(rows[0].high, latest->lag)};
  if (volume(rows) > kMaxStageRows || result.slices.high == INT64_MAX)
    fail(Fault::Input, "{} is too large: its slices have {} rows, and the limit is {}", stage.name,
         volume(rows), kMaxStageRows);

  for (const plan::SlotClass &slots : stage.classes) {
    Program program = assemble(slots, layout.plan.circuits[slots.circuit], layout.code);
    const int64_t gates = program.andCount;
    result.classes.push_back({&slots, std::move(program),
                              piecesInFrame(slots, result.frame, domain, layout.sizes),
                              rowMajor(domain) * gates + nextGate});
    // Gate numbers stay below 2^63, so that their two tweaks fit in 64 bits.
    nextGate = checkedAdd(nextGate, checkedMultiply(positions, gates));
  }
  return result;
}

/// Finds each store's writer, and returns the frames of those writers.
std::vector<const Frame *> noteWriters(Layout &layout) {
  std::vector<const Frame *> frames(layout.stores.size());
  for (const StageLayout &stage : layout.stages) {
    for (const plan::SlotClass &slots : stage.source->classes) {
      for (const plan::Access &write : slots.writes) {
        layout.stores[write.store].writer = stage.source;
        layout.stores[write.store].slice = stage.frame.coordinates[0] + slots.lag;
        frames[write.store] = &stage.frame;
      }
    }
  }
  return frames;
}

void layOutStores(Layout &layout) {
  layout.stores.resize(layout.plan.stores.size());
  const std::vector<const Frame *> frames = noteWriters(layout);
  int64_t labels = 0;
  for (size_t i = 0; i < layout.stores.size(); ++i) {
    const plan::Store &source = layout.plan.stores[i];
    StoreLayout &store = layout.stores[i];
    store.shape = boxAt(source.shape, layout.sizes);
    store.offset = rowMajor(store.shape);
    int64_t plane = volume(store.shape);
    if (source.window != 0) {
      const std::span<const Interval> slice = std::span(frames[i]->box).subspan(1);
      if (const int64_t ring = checkedMultiply(volume(slice), source.window); ring < plane) {
        plane = ring;
        store.window = source.window;
        store.offset = rowMajor(slice).substitute(std::span(frames[i]->coordinates).subspan(1));
      }
    }
    store.base = labels;
    store.planeLabels = plane;
    labels = checkedAdd(labels, checkedMultiply(plane, std::max(source.bits, 1U)));
    if (labels > UINT32_MAX)
      fail(Fault::Input, "the program keeps too much at once: with {} its labels pass 64 GiB",
           source.name);
  }
  layout.code.memoryLabels = labels;
}

} // namespace

bool StoreLayout::contains(std::span<const int64_t> position) const {
  return std::equal(shape.begin(), shape.end(), position.begin(),
                    [](Interval interval, int64_t index) { return interval.contains(index); });
}

int64_t StoreLayout::address(std::span<const int64_t> position) const {
  if (!contains(position))
    return kNoAddress;
  const int64_t start = base + offset.evaluate(position);
  if (window == 0)
    return start;
  const int64_t turn = (slice.evaluate(position) % window + window) % window;
  return start + turn * (planeLabels / window);
}

Schedule::Layout::Layout(const plan::Plan &source, std::vector<int64_t> values)
    : plan(source), sizes(std::move(values)), capacity(kUsualCapacity) {
  int64_t nextGate = 0;
  for (const plan::Stage &stage : plan.stages) {
    stages.push_back(layOutStage(stage, *this, nextGate));
    for (const ClassLayout &slots : stages.back().classes) {
      const uint32_t lanes = stage.indices.empty() ? 0 : slots.program.bundleLanes;
      capacity.operands = std::max(capacity.operands, slots.operandCount());
      capacity.listed = std::max(capacity.listed, slots.operandCount() * lanes);
    }
  }
  layOutStores(*this);
}

} // namespace wavegate::schedule
