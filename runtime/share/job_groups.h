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
  /// The supply's orders, each with a number of words for each strand. A wavefront in swaths has an
  /// order of its own, since the strands wait for each other around it.
  std::vector<std::vector<uint64_t>> orders;

  /// A single job is the first strand's, which may cut a wavefront into a swath for each of these.
  [[nodiscard]] size_t strandsOf(size_t wavefront) const {
    return count > 1 ? strands.size() : std::min(strands.size(), wavefronts[wavefront].mostSwaths);
  }
  [[nodiscard]] uint64_t supplyWords() const;
};

/// The group that starts at job `first`.
[[nodiscard]] GroupLayout layOutGroup(JobCache &cache, const protocol::Jobs &jobs, size_t first,
                                      size_t strands);

/// As many as the first group, or all portions of the first job, keep busy, on machines with so
/// many threads for gates.
[[nodiscard]] size_t countStrands(JobCache &cache, const protocol::Jobs &jobs, uint32_t threads);

} // namespace wavegate::share
