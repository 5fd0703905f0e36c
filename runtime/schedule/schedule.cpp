#include "runtime/schedule/schedule.h"

#include "runtime/schedule/walk.h"
#include "runtime/support/error.h"

#include <algorithm>

namespace wavegate::schedule {
namespace {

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

uint64_t bitCountOf(std::span<const plan::Field> fields, std::span<const int64_t> sizes,
                    plan::Party party) {
  uint64_t bits = 0;
  for (const plan::Field &field : fields)
    if (field.party == party)
      bits += field.type.bitCount(sizes);
  return bits;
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
                   const std::set<size_t> &untiledStages)
    : Schedule(std::make_unique<Layout>(plan, checkedSizes(plan, std::move(sizes)), std::nullopt,
                                        tiling, untiledStages)) {
  for (const plan::Party party : plan::kParties)
    if (std::ranges::count(plan.stages, party, &plan::Stage::computedBy) > 0)
      ownWork_[party].reset(new Schedule(std::make_unique<Layout>(plan, layout_->sizes, party)));
}

Schedule::Schedule(std::unique_ptr<Layout> layout) : layout_(std::move(layout)) {
  survey(*layout_);
}

Schedule::~Schedule() = default;

const plan::Plan &Schedule::plan() const { return layout_->plan; }
uint64_t Schedule::memoryLabels() const { return layout_->memoryLabels; }
const Totals &Schedule::totals() const { return layout_->totals; }
std::span<const Totals> Schedule::stageTotals() const { return layout_->stageTotals; }
std::span<const int64_t> Schedule::sizes() const { return layout_->sizes; }

double Schedule::bytesBesideLabels() const {
  // A label, an address in a list that grew by doubling, and the bit itself, twice.
  constexpr double kBytesForEntryBit = 16 + 8 + 2;
  // An output that comes back is checked against a second label.
  constexpr double kBytesForOutputBit = kBytesForEntryBit + 16;
  double bytes = 0;
  for (const plan::Party party : plan::kParties)
    bytes += kBytesForEntryBit * entryBitCount(party) + kBytesForOutputBit * outputBitCount(party) +
             (ownWork_[party] ? ownWork_[party]->memoryLabels() / 8.0 : 0);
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
  return uint64_t{layout_->stores[store].planeLabels} * layout_->plan.stores[store].bits;
}

std::vector<uint32_t> Schedule::inputAddresses(plan::Party party) const {
  return addressesOf(*layout_, layout_->plan.inputs, 0, party);
}

std::vector<uint32_t> Schedule::outputAddresses(plan::Party party) const {
  const plan::Plan &plan = layout_->plan;
  return addressesOf(*layout_, plan.outputs, plan::storeCount(plan.inputs), party);
}

std::vector<uint32_t> Schedule::derivedAddresses(plan::Party party) const {
  std::vector<uint32_t> addresses;
  for (const size_t number : plan::derivedStores(layout_->plan, party)) {
    const StoreLayout &store = layout_->stores[number];
    std::vector<int64_t> position(store.shape.size());
    for (int64_t ordinal = 0, count = volume(store.shape); ordinal < count; ++ordinal) {
      int64_t rest = ordinal;
      for (size_t i = position.size(); i-- > 0; rest /= store.shape[i].count())
        position[i] = store.shape[i].low + rest % store.shape[i].count();
      const int64_t first = store.address(position);
      for (uint32_t bit = 0; bit < layout_->plan.stores[number].bits; ++bit)
        addresses.push_back(first == kNoAddress ? kNoLabel : first + bit * store.planeLabels);
    }
  }
  return addresses;
}

std::vector<uint32_t> Schedule::entryAddresses(plan::Party party) const {
  std::vector<uint32_t> addresses = inputAddresses(party);
  std::ranges::copy(derivedAddresses(party), std::back_inserter(addresses));
  return addresses;
}

uint64_t Schedule::derivedBitCount(plan::Party party) const {
  uint64_t bits = 0;
  for (const size_t store : plan::derivedStores(plan(), party))
    bits += storeLabels(store);
  return bits;
}

uint64_t Schedule::entryBitCount(plan::Party party) const {
  return bitCountOf(plan().inputs, sizes(), party) + derivedBitCount(party);
}

uint64_t Schedule::outputBitCount(plan::Party party) const {
  return bitCountOf(plan().outputs, sizes(), party);
}

} // namespace wavegate::schedule
