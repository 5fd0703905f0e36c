#include "runtime/schedule/family.h"

namespace wavegate::schedule {

std::shared_ptr<const Schedule> Family::at(const Sizes &sizes) {
  constexpr size_t kMaxKept = 512;
  if (const auto found = schedules_.find(sizes); found != schedules_.end())
    return found->second;
  auto schedule = schedules_.empty()
                      ? std::make_shared<const Schedule>(plan_, sizes)
                      : std::make_shared<const Schedule>(*schedules_.begin()->second, sizes);
  if (schedules_.size() == kMaxKept)
    schedules_.clear();
  return schedules_[sizes] = std::move(schedule);
}

const Family::Cost &Family::costAt(const Sizes &sizes) {
  if (const auto found = costs_.find(sizes); found != costs_.end())
    return found->second;
  const std::shared_ptr<const Schedule> schedule = at(sizes);
  const Totals &totals = schedule->totals();
  return costs_[sizes] = {totals.slots, totals.slices, totals.andGates, totals.tableBytes,
                          schedule->memoryLabels()};
}

} // namespace wavegate::schedule
