#pragma once

#include "runtime/schedule/schedule.h"

#include <map>

namespace wavegate::schedule {

/// The schedules of one plan at many sizes, which share their code. One thread at a time may use
/// it.
class Family {
public:
  using Sizes = std::vector<int64_t>;
  struct Cost {
    uint64_t slots;
    uint64_t slices;
    uint64_t andGates;
    uint64_t tableBytes;
    uint64_t memoryLabels;
  };

  /// `plan` has passed plan::verify(), and outlives this and its schedules.
  explicit Family(const plan::Plan &plan) : plan_(plan) {}

  /// These fail as a Schedule's constructor does. Costs are remembered, and so are some schedules.
  [[nodiscard]] std::shared_ptr<const Schedule> at(const Sizes &sizes);
  [[nodiscard]] const Cost &costAt(const Sizes &sizes);

private:
  const plan::Plan &plan_;
  std::map<Sizes, std::shared_ptr<const Schedule>> schedules_;
  std::map<Sizes, Cost> costs_;
};

} // namespace wavegate::schedule
