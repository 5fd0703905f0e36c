#pragma once

#include "runtime/garble/chunk.h"
#include "runtime/schedule/schedule.h"
#include "runtime/support/block.h"

#include <span>
#include <stdexcept>

namespace wavegate::crypto {
class Delta;
}

namespace wavegate::garble {

/// The work of one stage, one job or many, with its tables.
struct Totals : schedule::Totals {
  uint64_t halfGates = 0;   ///< The AND gates that take one row, and not two.
  uint64_t corrections = 0; ///< Of one row each, counted in the table bytes.
  uint64_t tableBytes = 0;
};

/// What an engine must have room for.
struct Workload {
  const Code &code;
  ChunkCapacity capacity{};
  uint64_t memoryLabels = 0; ///< Label memory, all zero at the start.
  Totals totals;
  uint64_t leastRingBytes = 0; ///< Of all table buffers together.
};

/// What one party garbles or evaluates with.
struct Keys {
  Block salt; ///< The public starting tweak S.
  const crypto::Delta
      *delta; ///< The garbler's offset, which outlives the engine; null for the evaluator.
  /// The garbler's secret key for assigned labels, which tiles need. It outlives the engine.
  const Block *labelKey = nullptr;
};

/// Table rows in a GPU's own memory. No started chunk may be using them during these calls.
class HeldTables {
public:
  virtual ~HeldTables() = default;
  /// Returns when `rows` may change.
  virtual void write(uint64_t firstRow, std::span<const Block> rows) = 0;
  /// XORs row n with block n of the AES-CTR stream of a key that is no longer secret, before any
  /// chunk that the engine starts later.
  virtual void removeMask(const Block &key) = 0;
};

/// A back end: it holds one party's labels, and garbles or evaluates chunks. The garbler's label
/// memory holds labels for 0, and the evaluator's the labels of the actual values.
///
/// An engine allocates all that it must have when it is made, and wipes its labels when it is
/// destroyed. One thread drives it; others may only read or fill buffers that no started chunk is
/// using. Failures are Errors of Fault::Machine.
class Engine {
public:
  virtual ~Engine() = default;

  /// The BackEnd::name, as a string literal.
  [[nodiscard]] virtual const char *device() const = 0;

  /// Label memory and the registers of large circuits, as allocated.
  [[nodiscard]] virtual uint64_t labelBytes() const = 0;

  /// The ring of table buffers, all of one size: at least kMaxBundleRows, or the whole run's rows.
  [[nodiscard]] virtual size_t bufferCount() const = 0;
  [[nodiscard]] virtual std::span<Block> buffer(size_t index) = 0;
  /// How many further chunks should be started before a started one is waited for. It is less
  /// than bufferCount(), and zero if start() does all the work.
  [[nodiscard]] virtual size_t lookahead() const = 0;

  /// These three need every started chunk to be finished. The first zeroes the labels below `end`.
  virtual void clearLabels(uint64_t end) = 0;
  virtual void writeLabels(std::span<const uint32_t> addresses, std::span<const Block> labels) = 0;
  virtual void readLabels(std::span<const uint32_t> addresses, std::span<Block> labels) = 0;

  /// Starts garbling `chunk` into a buffer, or evaluating it from one. Chunks run in the order
  /// of starting. `chunk` is not used after the call returns.
  virtual void start(const Chunk &chunk, size_t bufferIndex) = 0;
  /// Waits, without spinning, until the buffer holds the garbler's tables or the evaluator is
  /// done with the chunk.
  virtual void finish(size_t bufferIndex) = 0;

  /// Room for this many rows, which lasts as long as the engine; or null if it has no memory of
  /// its own, or too little. It may succeed only once.
  [[nodiscard]] virtual HeldTables *holdTables(uint64_t /*rows*/) { return nullptr; }
  /// As start(), but the chunk's rows are those from `firstRow` on in tables that an engine of the
  /// same kind holds. The buffer's own rows are not touched.
  virtual void startHeld(const Chunk & /*chunk*/, size_t /*bufferIndex*/, HeldTables & /*tables*/,
                         uint64_t /*firstRow*/) {
    throw std::logic_error("this back end holds no tables");
  }
};

using EngineFactory = std::function<std::unique_ptr<Engine>(const Workload &, const Keys &)>;

} // namespace wavegate::garble
