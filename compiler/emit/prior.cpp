#include "compiler/emit/hoist.h"
#include "compiler/emit/parts.h"

namespace wavegate::emit {
namespace {

/// Fewer would hardly save a level, and each stage has a price of its own.
constexpr size_t kLeastPriorAnds = 4;

class PriorWork {
public:
  PriorWork(Draft &plan, std::span<const plan::Stage> wavefront) : plan_(plan) {
    for (const plan::Stage &stage : wavefront)
      for (const plan::SlotClass &slots : stage.classes)
        for (const plan::Access &write : slots.writes)
          writers_[write.store] = {&stage, slots.lag};
  }

  /// Takes the gates out of a stage, and returns them as a stage that may have no classes.
  plan::Stage takeFrom(plan::Stage &stage) {
    plan::Stage prior{.name = stage.name + ".prior",
                      .indices = stage.indices,
                      .domain = stage.domain,
                      .schedule = stage.schedule,
                      .band = stage.band};
    const size_t store = plan_.stores.size();
    plan_.stores.push_back({prior.name, 0, stage.domain, 2});
    for (plan::SlotClass &slots : stage.classes) {
      const auto canRunAhead = [&](const plan::Access &read) {
        return !writers_.contains(read.store);
      };
      const Handover handover = findHandover(plan_, slots, [&](const plan::Access &read) {
        return canRunAhead(read) || isOld(stage, slots, read);
      });
      if (handover.ands < findHandover(plan_, slots, canRunAhead).ands + kLeastPriorAnds ||
          handover.ands == plan_.circuits[slots.circuit].andCount())
        continue;
      plan::SlotClass &part =
          prior.classes.emplace_back(splitOff(plan_, stage, slots, handover.nodes, store));
      --part.lag;
    }
    if (prior.classes.empty())
      plan_.stores.pop_back();
    return prior;
  }

private:
  [[nodiscard]] bool isOld(const plan::Stage &stage, const plan::SlotClass &slots,
                           const plan::Access &read) const {
    const auto [writer, lag] = writers_.at(read.store);
    return plan::slicesBack(plan_, stage, slots, read, *writer, lag) >= 2;
  }

  Draft &plan_;
  std::map<size_t, std::pair<const plan::Stage *, int64_t>> writers_; // By store, with their lags.
};

} // namespace

void hoistIntoPriorSlice(Draft &plan) {
  forEachWavefront(plan, [&](std::span<plan::Stage> wavefront, std::vector<plan::Stage> &stages) {
    const size_t first = stages.size();
    PriorWork work(plan, wavefront);
    for (plan::Stage &stage : wavefront)
      if (!stage.computedBy && stage.step == 0 && stage.pace == plan::Pace::Slice)
        if (plan::Stage prior = work.takeFrom(stage); !prior.classes.empty())
          stages.push_back(std::move(prior));
    const bool startsEarlier = stages.size() > first;
    std::ranges::move(wavefront, std::back_inserter(stages));
    for (size_t i = first; i < stages.size(); ++i) {
      stages[i].joins = i > first;
      for (plan::SlotClass &slots : stages[i].classes)
        slots.lag += startsEarlier;
    }
  });
}

} // namespace wavegate::emit
