#pragma once

#include "runtime/schedule/schedule.h"

namespace wavegate::schedule {

/// Sibling schedules that run side by side in one engine, so that small ones fill it together.
/// Each has labels and gate numbers of its own. Step k of the round is step k of each in turn,
/// which is also the order of the tables.
class Round {
public:
  /// Gate numbers start at `firstGate`: under one offset, no two rounds may share any.
  explicit Round(uint64_t firstGate) : endGate_(firstGate) {}

  /// `schedule` has no tiles. Fails if the gate numbers run out.
  void add(std::shared_ptr<const Schedule> schedule);

  [[nodiscard]] size_t size() const { return members_.size(); }
  [[nodiscard]] const Schedule &operator[](size_t index) const { return *members_[index].schedule; }
  [[nodiscard]] uint64_t memoryLabels() const { return memoryLabels_; }
  [[nodiscard]] uint64_t tableBytes() const { return tableBytes_; }
  [[nodiscard]] uint64_t endGate() const { return endGate_; }

  /// Those of all members, one after another.
  [[nodiscard]] std::vector<uint32_t> entryAddresses(plan::Party party) const;
  [[nodiscard]] std::vector<uint32_t> outputAddresses(plan::Party party) const;
  /// As Schedule::batches(), for a round that is not empty.
  [[nodiscard]] std::unique_ptr<BatchStream> batches(uint64_t maxRows) const;

private:
  struct Member {
    std::shared_ptr<const Schedule> schedule;
    uint32_t firstLabel;
    uint64_t firstGate;
  };
  using AddressesOf = std::vector<uint32_t> (Schedule::*)(plan::Party) const;
  [[nodiscard]] std::vector<uint32_t> gather(AddressesOf addressesOf, plan::Party party) const;

  std::vector<Member> members_;
  uint64_t memoryLabels_ = 0;
  uint64_t tableBytes_ = 0;
  uint64_t endGate_;
};

} // namespace wavegate::schedule
