#pragma once

#include "runtime/share/load.h"

#include <map>

namespace wavegate::share {

/// Stages that run ahead do more slices at once than a garbler's, since each task costs exchanges.
constexpr uint32_t kTaskScale = 4;
/// Shares take a sixteenth of a garbler's memory, and each portion costs exchanges.
constexpr uint64_t kPortionLabels = 1 << 25;

/// The jobs of one plan at many sizes. One thread at a time may use it.
class JobCache {
public:
  /// What is worth remembering of each job, when there are too many to keep.
  struct Need {
    std::vector<Load> wavefronts;
    AndCounts ands;
    schedule::Totals totals;
    uint64_t memoryBytes = 0;
    double bytesBesideMemory = 0; ///< For moving the entries and the outputs.
    double bytesOfValues = 0;
    plan::ByParty<uint64_t> entryBits;
    plan::ByParty<uint64_t> outputBits;
    size_t portions = 1;
  };

  /// `plan` has passed plan::verify(), and outlives this and its schedules.
  explicit JobCache(const plan::Plan &plan, uint64_t portionLabels = kPortionLabels)
      : plan_(plan), portionLabels_(portionLabels) {}

  /// It lasts as long as the cache.
  [[nodiscard]] const Code &codeOf(plan::Party party);
  /// These fail as a schedule::Schedule's constructor does. A portion has its number after its
  /// job's sizes.
  [[nodiscard]] std::shared_ptr<const schedule::Schedule> at(const protocol::Sizes &sizes);
  [[nodiscard]] const Need &needAt(const protocol::Sizes &sizes);

private:
  const plan::Plan &plan_;
  uint64_t portionLabels_;
  plan::ByParty<std::optional<Code>> code_;
  std::map<protocol::Sizes, std::shared_ptr<const schedule::Schedule>> schedules_;
  std::map<protocol::Sizes, Need> needs_;
};

} // namespace wavegate::share
