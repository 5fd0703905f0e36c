#include "compiler/emit/hoist.h"

#include "compiler/emit/parts.h"

#include <algorithm>

namespace wavegate::emit {
namespace {

/// Classes that differ only in their recurrent gates have the same free ones.
void addOrMerge(plan::Stage &stage, plan::SlotClass slots) {
  const auto twin = std::ranges::find_if(stage.classes, [&](const plan::SlotClass &other) {
    return other.circuit == slots.circuit && other.reads == slots.reads &&
           other.publics == slots.publics;
  });
  if (twin == stage.classes.end())
    stage.classes.push_back(std::move(slots));
  else
    twin->region.insert(twin->region.end(), slots.region.begin(), slots.region.end());
}

/// Takes the free gates out of a stage, and returns them as a stage that may have no classes.
plan::Stage hoistFrom(Draft &plan, plan::Stage &stage, const std::set<size_t> &recurrent) {
  plan::Stage ahead{.name = stage.name + ".ahead",
                    .indices = stage.indices,
                    .domain = stage.domain,
                    .schedule = stage.schedule,
                    .pace = plan::Pace::Ahead,
                    .band = stage.band};
  const size_t store = plan.stores.size();
  plan.stores.push_back({ahead.name, 0, stage.domain, 1});
  for (plan::SlotClass &slots : stage.classes) {
    const Handover handover = findHandover(
        plan, slots, [&](const plan::Access &read) { return !recurrent.contains(read.store); });
    const size_t count = handover.nodes.size();
    // Storing the results must cost less than it takes off the wavefront.
    if (count == 0 || handover.ands < 2 * count ||
        handover.ands == plan.circuits[slots.circuit].andCount())
      continue;
    const plan::Access access =
        lowBitsOf(store, plan::ownPosition(plan.sizes.size(), stage.domain.size()), count);
    plan.stores[store].bits = std::max<uint32_t>(plan.stores[store].bits, count);
    plan::SlotClass part = partBefore(plan, slots, handover.nodes);
    part.writes = {access};
    addOrMerge(ahead, std::move(part));
    keepPartAfter(plan, slots, handover.nodes, access);
  }
  return ahead;
}

void appendHoisted(Draft &plan, std::span<plan::Stage> wavefront,
                   std::vector<plan::Stage> &stages) {
  const std::set<size_t> recurrent = plan::storesWrittenBy(wavefront);
  const auto readsRecurrent = [&](const plan::SlotClass &slots) {
    return std::ranges::any_of(
        slots.reads, [&](const plan::Access &read) { return recurrent.contains(read.store); });
  };
  const size_t first = stages.size();
  if (!wavefront[0].computedBy && std::ranges::any_of(wavefront[0].schedule, std::identity())) {
    for (plan::Stage &stage : wavefront) {
      if (std::ranges::none_of(stage.classes, readsRecurrent))
        stage.pace = plan::Pace::Ahead;
      else if (plan::Stage ahead = hoistFrom(plan, stage, recurrent); !ahead.classes.empty())
        stages.push_back(std::move(ahead));
    }
  }
  std::ranges::move(wavefront, std::back_inserter(stages));
  for (size_t i = first; i < stages.size(); ++i)
    stages[i].joins = i > first;
}

} // namespace

void hoistAcrossSlices(Draft &plan) {
  forEachWavefront(plan, [&](std::span<plan::Stage> wavefront, std::vector<plan::Stage> &stages) {
    appendHoisted(plan, wavefront, stages);
  });
}

} // namespace wavegate::emit
