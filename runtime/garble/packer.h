#pragma once

#include "runtime/garble/garbled_job.h"

namespace wavegate::garble {

/// The order of the tables of jobs that are in an engine together.
enum class Order {
  /// Step k of the group is step k of each job in turn. Jobs with tiles go one by one even so.
  SideBySide,
  /// The tables of each job follow those of the one before, so they do not depend on how the jobs
  /// were grouped. The jobs of one chunk still run in the same steps.
  OneByOne,
};

/// Where a job's label memory and gate numbers start among those of others.
struct Placement {
  const GarbledJob *job = nullptr;
  uint32_t firstLabel = 0;
  uint64_t firstGate = 0;
};

/// As GarbledJob::chunks(), for one or more jobs of one assembly.
[[nodiscard]] std::unique_ptr<ChunkStream> packChunks(const std::vector<Placement> &placements,
                                                      Order order, uint64_t maxRows, Role role);

} // namespace wavegate::garble
