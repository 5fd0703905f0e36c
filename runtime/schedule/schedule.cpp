#include "runtime/schedule/schedule.h"

#include "runtime/schedule/interface.h"
#include "runtime/schedule/portions.h"
#include "runtime/schedule/walk.h"
#include "runtime/support/error.h"

#include <algorithm>

namespace wavegate::schedule {
namespace {

using ForEachScalar = void (*)(const Layout &, plan::Party, const VisitScalar &);

std::vector<uint32_t> addressesOf(ForEachScalar forEach, const Layout &layout, plan::Party party,
                                  uint64_t count) {
  std::vector<uint32_t> addresses(count, Schedule::kNoLabel);
  uint32_t *next = addresses.data();
  forEach(layout, party, [&](const Scalar scalar) {
    for (uint32_t bit = 0; scalar.address != kNoAddress && bit < scalar.bits; ++bit)
      next[bit] = scalar.address + bit * scalar.bitStride;
    next += scalar.bits;
  });
  return addresses;
}

std::vector<BitRange> rangesOf(ForEachScalar forEach, const Layout &layout, plan::Party party) {
  std::vector<BitRange> ranges;
  forEach(layout, party, [&](const Scalar &scalar) {
    if (ranges.empty() || ranges.back().first + ranges.back().count != scalar.firstBit)
      ranges.push_back({scalar.firstBit, 0});
    ranges.back().count += scalar.bits;
  });
  return ranges;
}

uint64_t bitsInShape(const Layout &layout, size_t store) {
  return volume(layout.stores[store].shape) * layout.plan.stores[store].bits;
}

std::vector<int64_t> checkedSizes(const plan::Plan &plan, std::vector<int64_t> sizes) {
  if (sizes.size() != plan.sizes.size())
    throw std::invalid_argument("a schedule needs one value for each of its plan's sizes");
  for (size_t i = 0; i < sizes.size(); ++i)
    if (sizes[i] < 0 || sizes[i] > plan.sizes[i].max)
      fail(Fault::Input, "{} is {}, but the plan was compiled for 0 to {}", plan.sizes[i].name,
           sizes[i], plan.sizes[i].max);
  for (const plan::Requirement &requirement : plan.requirements) {
    if (requirement.holds.evaluate(sizes, plan.tables) != 0)
      continue;
    std::string values;
    for (size_t i = 0; i < sizes.size(); ++i)
      values += fmt::format("{}{}={}", i == 0 ? "" : ", ", plan.sizes[i].name, sizes[i]);
    fail(Fault::Input, "the program requires {}, but the sizes are {}", requirement.text, values);
  }
  return sizes;
}

} // namespace

Schedule::Schedule(const plan::Plan &plan, std::vector<int64_t> sizes, Tiling tiling,
                   const std::set<size_t> &untiledStages, Entering entering)
    : Schedule(std::make_unique<Layout>(plan, checkedSizes(plan, std::move(sizes)), std::nullopt,
                                        tiling, untiledStages, entering)) {
  portions_ = Portions::find(*layout_);
  for (const plan::Party party : plan::kParties)
    if (std::ranges::count(plan.stages, party, &plan::Stage::computedBy) > 0)
      ownWork_[party].reset(new Schedule(std::make_unique<Layout>(plan, layout_->sizes, party)));
}

Schedule::Schedule(std::shared_ptr<const Schedule> whole, size_t portion)
    : whole_(std::move(whole)),
      layout_(std::make_unique<Layout>(whole_->layout(), *whole_->portions_, portion)) {}

Schedule::Schedule(std::unique_ptr<Layout> layout) : layout_(std::move(layout)) {}

Schedule::~Schedule() = default;

const plan::Plan &Schedule::plan() const { return layout_->plan; }
uint64_t Schedule::memoryLabels() const { return layout_->memoryLabels; }
const Totals &Schedule::totals() const { return layout_->totals; }
std::span<const Totals> Schedule::stageTotals() const { return layout_->stageTotals; }
std::span<const int64_t> Schedule::sizes() const { return layout_->sizes; }

uint64_t Schedule::zeroedLabels() const { return layout_->zeroedLabels; }
size_t Schedule::portionCount() const { return portions_ ? portions_->count() : 1; }

bool Schedule::streams(size_t stage) const {
  return portions_ && portions_->streams(layout_->stages[stage]);
}

uint64_t Schedule::runLabels() const {
  return portions_ ? portions_->memoryLabels() : memoryLabels();
}

double Schedule::bytesOfValues() const {
  if (whole_)
    return whole_->bytesOfValues();
  // An output is also held as text, twice.
  constexpr double kBytesForOutputBit = 1;
  double bytes = 0;
  for (const plan::Party party : plan::kParties)
    bytes += kBytesForOutputBit * outputBitCount(party) +
             (inputBitCount(party) + derivedBitCount(party) +
              (ownWork_[party] ? ownWork_[party]->memoryLabels() : 0)) /
                 8.0;
  return bytes;
}

void Schedule::forEachSlice(size_t stage,
                            const std::function<void(std::span<const uint64_t>)> &visit) const {
  const StageLayout &own = layout_->stages[stage];
  RowWalker rows;
  std::vector<uint64_t> slots(own.classes.size());
  for (int64_t slice = own.slices.low; slice <= own.slices.high; ++slice) {
    std::ranges::fill(slots, 0);
    for (rows.start(own, slice); rows.next();)
      for (const Run &run : rows.runs())
        slots[run.slots - own.classes.data()] += run.lanes;
    visit(slots);
  }
}

uint64_t Schedule::storeLabels(size_t store) const {
  const uint64_t plane =
      portions_ ? portions_->planeLabels(store) : layout_->stores[store].planeLabels;
  return plane * layout_->plan.stores[store].bits;
}

std::vector<uint32_t> Schedule::inputAddresses(plan::Party party) const {
  return addressesOf(forEachInput, *layout_, party, inputBitCount(party));
}

std::vector<uint32_t> Schedule::outputAddresses(plan::Party party) const {
  return addressesOf(forEachOutput, *layout_, party, outputBitCount(party));
}

std::vector<uint32_t> Schedule::entryAddresses(plan::Party party) const {
  return addressesOf(forEachEntry, *layout_, party, entryBitCount(party));
}

std::vector<BitRange> Schedule::entryRanges(plan::Party party) const {
  return rangesOf(forEachEntry, *layout_, party);
}

std::vector<BitRange> Schedule::outputRanges(plan::Party party) const {
  return rangesOf(forEachOutput, *layout_, party);
}

uint64_t Schedule::inputBitCount(plan::Party party) const {
  uint64_t bits = 0;
  for (const plan::Field &field : plan().inputs)
    if (field.party == party)
      bits += field.type.bitCount(sizes());
  return bits;
}

uint64_t Schedule::derivedBitCount(plan::Party party) const {
  uint64_t bits = 0;
  for (const size_t store : plan::derivedStores(plan(), party))
    bits += bitsInShape(whole_ ? whole_->layout() : layout(), store);
  return bits;
}

uint64_t Schedule::entryBitCount(plan::Party party) const {
  uint64_t bits = 0;
  for (size_t store = 0; store < layout_->stores.size(); ++store)
    if (layout_->stores[store].enters && plan().stores[store].knownBy == party)
      bits += bitsInShape(*layout_, store);
  return bits;
}

uint64_t Schedule::outputBitCount(plan::Party party) const {
  uint64_t bits = 0;
  size_t store = plan::storeCount(plan().inputs);
  for (const plan::Field &field : plan().outputs)
    for (const size_t end = store + plan::storeCount(field.type); store < end; ++store)
      if (layout_->stores[store].leaves && field.party == party)
        bits += bitsInShape(*layout_, store);
  return bits;
}

} // namespace wavegate::schedule
