// How a run's jobs are divided into groups, strands and cohorts. Both parties derive the same from
// the sizes alone.
#pragma once

#include "runtime/share/job_cache.h"

namespace wavegate::share {

/// Jobs that take their exchanges together.
struct GroupLayout {
  size_t count = 0;
  std::vector<Load> wavefronts;
  uint64_t memoryBytes = 0;
  double bytesBesideMemory = 0;
  /// For each strand, its cohorts; and for each of those, the numbers of its jobs in the group.
  std::vector<std::vector<std::vector<uint32_t>>> strands;
  std::vector<uint64_t> supplyWords; ///< For each strand.
};

/// The group that starts at job `first`.
[[nodiscard]] GroupLayout layOutGroup(JobCache &cache, const protocol::Jobs &jobs, size_t first,
                                      size_t strands);

/// As many as the first group keeps busy, on machines with so many threads for gates.
[[nodiscard]] size_t countStrands(JobCache &cache, const protocol::Jobs &jobs, uint32_t threads);

} // namespace wavegate::share
