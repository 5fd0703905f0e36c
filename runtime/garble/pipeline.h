#pragma once

#include "runtime/garble/partner.h"
#include "runtime/transport/link.h"

namespace wavegate::garble {

/// Where tables go to or come from. The members are those of transport::Stream, but completed()
/// counts from the pipeline's first byte.
class TableChannel {
public:
  virtual ~TableChannel() = default;
  virtual uint64_t post(std::span<Block> rows) = 0;
  virtual void wait(uint64_t offset) = 0;
  [[nodiscard]] virtual uint64_t completed() const = 0;
};

/// The counts are those of the chunks that the engine was given, and the times are in seconds.
struct PipelineStats {
  uint64_t slots = 0;
  uint64_t slices = 0;
  uint64_t andGates = 0;
  uint64_t tableBytes = 0;
  double waitingForLink = 0; ///< A slower peer counts here too.
  double waitingForEngine = 0;
};

/// Moves chunks through an engine's ring of buffers and a channel. Chunk k uses buffer k mod the
/// ring's size. After a failure the channel or its stream may still hold buffers, so they must be
/// destroyed before the engine.
struct Pipeline {
  const transport::Link &link;
  Engine &engine;
  ChunkStream &chunks;
  uint64_t tableBytes; ///< Of all these chunks together.
  /// May be empty. It hears how many of those bytes are done, and may throw.
  const std::function<void(uint64_t doneBytes)> &progress;
  PipelineStats &stats;       ///< Is added to.
  Partner *partner = nullptr; ///< For chunks that await one.

  /// Returns when every chunk is garbled and the system has taken its tables.
  void garble(TableChannel &channel) const;
  /// These return when every chunk is evaluated. Held tables are read from `firstRow` on.
  void evaluate(TableChannel &channel) const;
  void evaluate(HeldTables &tables, uint64_t firstRow = 0) const;
};

} // namespace wavegate::garble
