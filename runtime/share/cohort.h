#pragma once

#include "runtime/schedule/schedule.h"
#include "runtime/support/secret.h"

namespace wavegate::share {

/// Jobs of the same sizes, with this party's shares: a byte for each label of their schedule. The
/// jobs' bytes for one address lie side by side, so that a slot of them all is a run of lanes.
class Cohort {
public:
  /// The schedule outlives this. Every share starts as 0, but for what a portion finds in `memory`.
  Cohort(const schedule::Schedule &schedule, uint32_t jobs, SecretBits memory = {})
      : schedule_(schedule), jobs_(jobs),
        memory_(schedule::readyMemory(std::move(memory), schedule, 0, jobs)) {}

  /// For the next portion.
  [[nodiscard]] SecretBits takeMemory() && { return std::move(memory_); }

  [[nodiscard]] const schedule::Schedule &schedule() const { return schedule_; }
  [[nodiscard]] uint32_t jobs() const { return jobs_; }
  /// The first job's share at an address.
  [[nodiscard]] uint8_t *at(uint64_t address) { return memory_.data() + address * jobs_; }

  /// These two move a bit of one job for each address.
  void write(uint32_t job, std::span<const uint32_t> addresses, const uint8_t *bits) {
    for (const uint32_t address : addresses)
      at(address)[job] = *bits++;
  }
  void read(uint32_t job, std::span<const uint32_t> addresses, uint8_t *bits) {
    for (const uint32_t address : addresses)
      *bits++ = at(address)[job];
  }

private:
  const schedule::Schedule &schedule_;
  uint32_t jobs_;
  SecretBits memory_;
};

} // namespace wavegate::share
