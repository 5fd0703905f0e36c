#include "runtime/mix/border.h"

#include "runtime/support/error.h"

#include <algorithm>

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

Border::Border(const plan::Plan &plan, const garble::Division &division)
    : plan_(plan), crosses_(plan.stores.size()) {
  const std::set<size_t> &sharedStages = division.sharedStages;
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
  const auto noteNeed = [&](size_t store, bool onShares) {
    if (isShared[store] && (*isShared[store] != onShares || (!onShares && division.hasTurns())))
      crosses_[store] = true;
  };
  const size_t inputs = plan::storeCount(plan.inputs);
  for (size_t store = inputs; store < inputs + plan::storeCount(plan.outputs); ++store)
    noteNeed(store, false);
  for (size_t number = 0; number < plan.stages.size(); ++number)
    for (const plan::SlotClass &slots : plan.stages[number].classes)
      for (const plan::Access &read : slots.reads)
        noteNeed(read.store, sharedStages.contains(number));
}

uint64_t Border::crossingBits(const schedule::Schedule &schedule, StageRange stages) const {
  uint64_t bits = 0;
  for (size_t number = stages.first; number < stages.first + stages.count; ++number)
    for (size_t i = 0; i < plan_.stages[number].classes.size(); ++i)
      for (const plan::Access &write : plan_.stages[number].classes[i].writes)
        if (crosses_[write.store])
          bits += write.bits.size() * schedule.stageTotals()[number].classSlots[i];
  return bits;
}

} // namespace wavegate::mix
