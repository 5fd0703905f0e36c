#pragma once

#include "runtime/protocol/conduit.h"
#include "runtime/protocol/run.h"

namespace wavegate::protocol {

/// Moves a run's batches through an engine's ring of buffers and a conduit. Batch k uses buffer k
/// mod the ring's size. After a failure the conduit or its stream may still hold buffers, so they
/// must be destroyed before the engine.
struct Pipeline {
  const transport::Link &link;
  engine::Engine &engine;
  schedule::BatchStream &batches;
  uint64_t tableBytes; ///< Of all batches together.
  const Progress &progress;
  RunStats &stats; ///< Gets the work and the two waiting times.

  /// Returns when every batch is garbled and the system has taken its tables.
  void garble(Conduit &conduit) const;
  /// These return when every batch is evaluated.
  void evaluate(Conduit &conduit) const;
  void evaluate(engine::HeldTables &tables) const;
};

} // namespace wavegate::protocol
