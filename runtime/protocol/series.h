// Many jobs of one plan in one run: with one offset, one engine and one table stream.
#pragma once

#include "runtime/garble/job_cache.h"
#include "runtime/protocol/run.h"

namespace wavegate::protocol {

/// Both parties have the same plan, and the same sizes for each job. The functions are called in
/// the order of the jobs, from any thread, but never two at once. They may throw to stop the run.
struct Series {
  garble::JobCache &family;
  size_t jobs = 0; ///< One or more.
  std::function<const garble::JobCache::Sizes &(size_t job)> sizesOf;
  std::function<SecretBits(size_t job)> inputOf;
  /// Gets this party's outputs of the jobs from `first` on, as soon as they are known.
  std::function<void(size_t first, std::span<const SecretBits> outputs)> deliver;
  uint32_t maxRoundJobs = 4096; ///< The same on both sides.
};

/// What runSeries() needs of its engine. Its totals are the slots, AND gates and table bytes of all
/// jobs.
[[nodiscard]] garble::Workload workloadOf(const Series &series);

/// As runParty(), for each job. The jobs run in rounds (see garble::JobGroup), whose inputs and
/// outputs travel beside the tables of other rounds.
[[nodiscard]] RunStats runSeries(transport::Link &link, const Session &session,
                                 const Series &series, const EngineFactory &makeEngine,
                                 const RunOptions &options = {});

} // namespace wavegate::protocol
