#pragma once

#include "runtime/garble/packer.h"

namespace wavegate::garble {

/// Jobs of one JobCache that are in an engine together, so that small ones fill it. Each has labels
/// and gate numbers of its own. A group of one job has that job's own chunks.
class JobGroup {
public:
  using Order = garble::Order;

  /// Gate numbers start at `firstGate`: under one offset, no two groups may have any in common.
  JobGroup(uint64_t firstGate, Order order) : order_(order), endGate_(firstGate) {}

  /// Fails if the gate numbers run out.
  void add(std::shared_ptr<const GarbledJob> job);

  [[nodiscard]] size_t size() const { return jobs_.size(); }
  [[nodiscard]] const GarbledJob &operator[](size_t index) const { return *jobs_[index]; }
  [[nodiscard]] uint64_t memoryLabels() const { return memoryLabels_; }
  [[nodiscard]] uint64_t zeroedLabels() const {
    return size() == 1 ? jobs_[0]->schedule().zeroedLabels() : memoryLabels_;
  }
  [[nodiscard]] uint64_t tableBytes() const { return tableBytes_; }
  [[nodiscard]] uint64_t endGate() const { return endGate_; }

  /// The addresses of all jobs, one after another.
  [[nodiscard]] std::vector<uint32_t> entryAddresses(plan::Party party) const {
    return gather(&schedule::Schedule::entryAddresses, party);
  }
  [[nodiscard]] std::vector<uint32_t> outputAddresses(plan::Party party) const {
    return gather(&schedule::Schedule::outputAddresses, party);
  }
  /// As GarbledJob::chunks(), for a group that is not empty.
  [[nodiscard]] std::unique_ptr<ChunkStream> chunks(uint64_t maxRows, Role role) const {
    return packChunks(placements_, order_, maxRows, role);
  }

private:
  using AddressesOf = std::vector<uint32_t> (schedule::Schedule::*)(plan::Party) const;
  [[nodiscard]] std::vector<uint32_t> gather(AddressesOf addressesOf, plan::Party party) const;

  Order order_;
  std::vector<std::shared_ptr<const GarbledJob>> jobs_;
  std::vector<Placement> placements_;
  uint64_t memoryLabels_ = 0;
  uint64_t tableBytes_ = 0;
  uint64_t endGate_;
};

} // namespace wavegate::garble
