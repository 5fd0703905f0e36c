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

/// Whether the class has fewer levels once it reads `nodes`.
bool savesLevels(Draft &plan, plan::SlotClass slots, std::span<const uint32_t> nodes) {
  const uint32_t before = plan.circuits[slots.circuit].andDepth();
  keepPartAfter(plan, slots, nodes, {});
  return plan.circuits[slots.circuit].andDepth() < before;
}

/// Takes the free gates out of a stage, and returns them as a stage that may have no classes.
plan::Stage hoistFrom(Draft &plan, plan::Stage &stage, const std::set<size_t> &recurrent,
                      plan::Goal goal) {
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
    if (count == 0 || handover.ands == plan.circuits[slots.circuit].andCount())
      continue;
    // Storing the results must cost less than it takes off the wavefront.
    if (handover.ands < 2 * count &&
        (goal == plan::Goal::Size || !savesLevels(plan, slots, handover.nodes)))
      continue;
    addOrMerge(ahead, splitOff(plan, stage, slots, handover.nodes, store));
  }
  return ahead;
}

void appendHoisted(Draft &plan, std::span<plan::Stage> wavefront, std::vector<plan::Stage> &stages,
                   plan::Goal goal) {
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
      else if (plan::Stage ahead = hoistFrom(plan, stage, recurrent, goal); !ahead.classes.empty())
        stages.push_back(std::move(ahead));
    }
  }
  std::ranges::move(wavefront, std::back_inserter(stages));
  for (size_t i = first; i < stages.size(); ++i)
    stages[i].joins = i > first;
}

} // namespace

void hoistAcrossSlices(Draft &plan, plan::Goal goal) {
  forEachWavefront(plan, [&](std::span<plan::Stage> wavefront, std::vector<plan::Stage> &stages) {
    appendHoisted(plan, wavefront, stages, goal);
  });
}

} // namespace wavegate::emit
