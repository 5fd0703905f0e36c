#include "runtime/schedule/schedule.h"

#include "runtime/schedule/runs.h"
#include "runtime/support/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace wavegate::schedule {
namespace {

/// Walks a stage once, to count its work and to check that its slots cannot race.
class StageSurvey {
public:
  StageSurvey(const Layout &layout, const StageLayout &stage)
      : layout_(layout), stage_(stage), lanes_(layout, stage) {}

  Totals run() {
    Totals totals{.classSlots = std::vector<uint64_t>(stage_.source->classes.size()),
                  .bundleLanes = std::vector<uint32_t>(stage_.source->classes.size())};
    int64_t slice = 0;
    int64_t slots = 0;
    int64_t gates = 0;
    for (RowWalker rows(stage_); rows.next();) {
      if (totals.slices == 0 || rows.slice() != slice) {
        ++totals.slices;
        slice = rows.slice();
        slots = gates = 0;
      }
      for (const Run &run : rows.runs()) {
        checkReads(run, slice);
        const int64_t runGates = run.lanes * run.slots->program.andCount;
        slots += run.lanes;
        gates += runGates;
        totals.slots += run.lanes;
        totals.andGates += runGates;
        const size_t number = run.slots - stage_.classes.data();
        totals.classSlots[number] += run.lanes;
        totals.bundleLanes[number] =
            std::max<int64_t>(totals.bundleLanes[number],
                              std::min<int64_t>(run.lanes, run.slots->program.bundleLanes));
      }
      checkWrites(rows.runs());
      totals.widestSlice = std::max<uint64_t>(totals.widestSlice, slots);
      totals.sliceTableBytes = std::max(totals.sliceTableBytes, gates * plan::kTableBytesPerAnd);
    }
    totals.tableBytes = plan::checkedMultiply(totals.andGates, plan::kTableBytesPerAnd);
    return totals;
  }

private:
  [[noreturn]] void reject(const Run &run, int64_t lane, std::string_view problem, size_t store) {
    fail(Fault::Input, "invalid plan: stage {}, class {}: the slot at [{}] {} {}",
         stage_.source->name, run.slots->source->name, fmt::join(lanes_.indices(run, lane), "]["),
         problem, layout_.plan.stores[store].name);
  }

  void checkReads(const Run &run, int64_t slice) {
    for (const plan::Access &read : run.slots->source->reads) {
      const StoreLayout &store = layout_.stores[read.store];
      if (store.writer != stage_.source)
        continue;
      const int64_t window = layout_.plan.stores[read.store].window;
      // Along an affine read the slice changes evenly, so its two ends speak for all of it.
      const std::optional<plan::Interval> inside = lanes_.lanesInside(read, run);
      const auto [first, last] = inside.value_or(plan::Interval{0, run.lanes - 1});
      const int64_t stride = inside && first < last ? last - first : 1;
      for (int64_t lane = first; lane <= last; lane += stride) {
        const std::span<const int64_t> position = lanes_.position(read, run, lane);
        if (!store.contains(position))
          continue;
        const int64_t written = store.slice.evaluate(position);
        if (written >= slice)
          reject(run, lane, "reads a position that is not yet written in", read.store);
        if (window != 0 && plan::checkedAdd(written, window) <= slice)
          reject(run, lane, "reads a position that is no longer kept in", read.store);
      }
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
               stage_.source->name, a->slots->source->name,
               fmt::join(lanes_.indices(*a, lane), "]["));
        for (const plan::Access &write : a->slots->source->writes)
          if (std::ranges::count(b->slots->source->writes, write.store, &plan::Access::store) > 0)
            reject(*a, lane, "is not the only one to write its position in", write.store);
      }
    }
  }

  const Layout &layout_;
  const StageLayout &stage_;
  LaneEvaluator lanes_;
};

void appendAddresses(const Layout &layout, const plan::Type &type, size_t store,
                     std::vector<int64_t> &position, std::vector<uint32_t> &addresses) {
  if (type.isScalar()) {
    const StoreLayout &place = layout.stores[store];
    const int64_t first = place.address(position);
    for (uint32_t bit = 0; bit < type.bits; ++bit)
      addresses.push_back(first + bit * place.planeLabels);
  } else if (type.kind == plan::Type::Kind::Array) {
    const int64_t length = type.bitCount(layout.sizes) == 0 ? 0 : type.lengthAt(layout.sizes);
    for (position.push_back(0); position.back() < length; ++position.back())
      appendAddresses(layout, type.parts[0], store, position, addresses);
    position.pop_back();
  } else {
    for (const plan::Type &part : type.parts) {
      appendAddresses(layout, part, store, position, addresses);
      store += plan::storeCount(part);
    }
  }
}

std::vector<uint32_t> addressesOf(const Layout &layout, std::span<const plan::Field> fields,
                                  size_t store, plan::Party party) {
  std::vector<uint32_t> addresses;
  std::vector<int64_t> position;
  for (const plan::Field &field : fields) {
    if (field.party == party)
      appendAddresses(layout, field.type, store, position, addresses);
    store += plan::storeCount(field.type);
  }
  return addresses;
}

} // namespace

Schedule::Schedule(const plan::Plan &plan, std::vector<int64_t> sizes) {
  if (sizes.size() != plan.sizes.size())
    throw std::invalid_argument("a schedule needs one value for each of its plan's sizes");
  for (size_t i = 0; i < sizes.size(); ++i)
    if (sizes[i] < 0 || sizes[i] > plan.sizes[i].max)
      fail(Fault::Input, "{} is {}, but the plan was compiled for 0 to {}", plan.sizes[i].name,
           sizes[i], plan.sizes[i].max);
  layout_ = std::make_unique<Layout>(plan, std::move(sizes));
  Totals &all = layout_->totals;
  for (const StageLayout &stage : layout_->stages) {
    const Totals &own = layout_->stageTotals.emplace_back(StageSurvey(*layout_, stage).run());
    all.slots += own.slots;
    all.slices += own.slices;
    all.andGates += own.andGates;
    all.tableBytes = plan::checkedAdd(all.tableBytes, own.tableBytes);
    all.widestSlice = std::max(all.widestSlice, own.widestSlice);
    all.sliceTableBytes = std::max(all.sliceTableBytes, own.sliceTableBytes);
  }
}

Schedule::~Schedule() = default;

const Code &Schedule::code() const { return layout_->code; }
BatchCapacity Schedule::capacity() const { return layout_->capacity; }
const Totals &Schedule::totals() const { return layout_->totals; }
std::span<const Totals> Schedule::stageTotals() const { return layout_->stageTotals; }
std::span<const int64_t> Schedule::sizes() const { return layout_->sizes; }

void Schedule::forEachSlice(size_t stage,
                            const std::function<void(std::span<const uint64_t>)> &visit) const {
  const StageLayout &own = layout_->stages[stage];
  RowWalker rows(own);
  std::vector<uint64_t> slots;
  for (bool more = rows.next(); more; visit(slots)) {
    slots.assign(own.classes.size(), 0);
    for (const int64_t slice = rows.slice(); more && rows.slice() == slice; more = rows.next())
      for (const Run &run : rows.runs())
        slots[run.slots - own.classes.data()] += run.lanes;
  }
}

uint64_t Schedule::storeLabels(size_t store) const {
  return uint64_t{layout_->stores[store].planeLabels} * layout_->plan.stores[store].bits;
}

std::vector<uint32_t> Schedule::inputAddresses(plan::Party party) const {
  return addressesOf(*layout_, layout_->plan.inputs, 0, party);
}

std::vector<uint32_t> Schedule::outputAddresses(plan::Party party) const {
  const plan::Plan &plan = layout_->plan;
  return addressesOf(*layout_, plan.outputs, plan::storeCount(plan.inputs), party);
}

std::unique_ptr<BatchStream> Schedule::batches(uint64_t maxRows) const {
  return makeBatchStream(*layout_, maxRows);
}

} // namespace wavegate::schedule
