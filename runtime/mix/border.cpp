#include "runtime/mix/border.h"

#include "runtime/schedule/operand_builder.h"
#include "runtime/support/error.h"

#include <utility>

namespace wavegate::mix {

std::vector<StageRange> waysToShare(const plan::Plan &plan, size_t first) {
  const std::span<const plan::Stage> wavefront = plan::wavefrontOf(plan, first);
  if (wavefront[0].computedBy)
    return {};
  const auto runsAhead = [](const plan::Stage &stage) { return stage.pace == plan::Pace::Ahead; };
  const size_t ahead = std::ranges::find_if_not(wavefront, runsAhead) - wavefront.begin();
  if (ahead == 0 || ahead == wavefront.size())
    return {{first, wavefront.size()}};
  return {{first, ahead}, {first, wavefront.size()}};
}

Border::Border(const plan::Plan &plan, const std::set<size_t> &sharedStages)
    : plan_(plan), crosses_(plan.stores.size()) {
  for (size_t first = 0; first < plan.stages.size();) {
    const size_t end = first + plan::wavefrontOf(plan, first).size();
    const size_t count =
        std::distance(sharedStages.lower_bound(first), sharedStages.lower_bound(end));
    const std::vector<StageRange> ways = waysToShare(plan, first);
    if (count > 0 && (std::ranges::count(ways, count, &StageRange::count) == 0 ||
                      sharedStages.upper_bound(first + count - 1) != sharedStages.lower_bound(end)))
      fail(Fault::Peer, "the peer sent a malformed choice of a protocol");
    shared_.push_back({first, count});
    first = end;
  }

  std::vector<std::optional<bool>> isShared(plan.stores.size());
  for (size_t number = 0; number < plan.stages.size(); ++number)
    if (!plan.stages[number].computedBy)
      for (const size_t store : plan::storesWrittenBy({&plan.stages[number], 1}))
        isShared[store] = sharedStages.contains(number);
  const size_t inputs = plan::storeCount(plan.inputs);
  for (size_t store = inputs; store < inputs + plan::storeCount(plan.outputs); ++store)
    crosses_[store] = isShared[store] == true;
  for (size_t number = 0; number < plan.stages.size(); ++number)
    for (const plan::SlotClass &slots : plan.stages[number].classes)
      for (const plan::Access &read : slots.reads)
        if (isShared[read.store] == !sharedStages.contains(number))
          crosses_[read.store] = true;
}

uint64_t Border::crossingBits(const plan::SlotClass &slots) const {
  uint64_t bits = 0;
  for (const plan::Access &write : slots.writes)
    bits += crosses_[write.store] ? write.bits.size() : 0;
  return bits;
}

uint64_t Border::crossingBits(const schedule::Schedule &schedule, StageRange stages) const {
  uint64_t bits = 0;
  for (size_t number = stages.first; number < stages.first + stages.count; ++number)
    for (size_t i = 0; i < plan_.stages[number].classes.size(); ++i)
      bits += crossingBits(plan_.stages[number].classes[i]) *
              schedule.stageTotals()[number].classSlots[i];
  return bits;
}

void Border::forEachCrossing(const schedule::Layout &layout, const schedule::WavefrontLayout &slots,
                             size_t most,
                             const std::function<void(std::vector<uint32_t>)> &visit) const {
  constexpr int64_t kLanesAtATime = 4096;
  schedule::OperandBuilder builder(layout);
  schedule::OperandLists lists;
  std::vector<uint32_t> addresses;
  const auto add = [&](const schedule::Operand operand, uint32_t bit, uint32_t lanes) {
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      const int64_t address = operand.at(lane, lists.listed.data());
      addresses.push_back(address == schedule::kNoAddress ? schedule::Schedule::kNoLabel
                                                          : address + bit * operand.bitStride);
      if (addresses.size() == most) {
        visit(std::exchange(addresses, {}));
        addresses.reserve(most);
      }
    }
  };
  for (schedule::WavefrontWalker rows(slots); rows.next();) {
    for (schedule::Run rest : rows.runs()) {
      const plan::SlotClass &source = *rest.slots->source;
      while (rest.lanes > 0 && crossingBits(source) > 0) {
        const schedule::Run part = rest.firstLanes(kLanesAtATime);
        lists.operands.clear();
        lists.listed.clear();
        builder.append(part, lists);
        auto operand = lists.operands.begin() + source.reads.size() + source.publics.size();
        for (const plan::Access &write : source.writes) {
          if (crosses_[write.store])
            for (const uint32_t bit : write.bits)
              add(*operand, bit, part.lanes);
          ++operand;
        }
        rest.dropLanes(part.lanes);
      }
    }
  }
  if (!addresses.empty())
    visit(std::move(addresses));
}

} // namespace wavegate::mix
