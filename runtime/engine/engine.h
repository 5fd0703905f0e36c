#pragma once

#include "runtime/schedule/batch.h"
#include "runtime/support/block.h"

#include <span>
#include <stdexcept>

namespace wavegate::crypto {
class Delta;
}

namespace wavegate::engine {

/// What one party garbles or evaluates with.
struct Keys {
  Block salt;                 ///< The public starting tweak S.
  const crypto::Delta *delta; ///< The garbler's offset, which outlives the engine; null for Bob.
  /// Likewise her secret key for assigned labels, which the cross-slice schedule needs.
  const Block *labelKey = nullptr;
};

/// Table rows in a GPU's own memory. No started batch may be using them during these calls.
class HeldTables {
public:
  virtual ~HeldTables() = default;
  /// Returns when `rows` may change.
  virtual void write(uint64_t firstRow, std::span<const Block> rows) = 0;
  /// XORs row n with block n of the AES-CTR stream of a key that is no longer secret, before any
  /// batch that the engine starts later.
  virtual void removeMask(const Block &key) = 0;
};

/// A back end: it holds one party's labels, and garbles or evaluates batches. The garbler's label
/// memory holds labels for 0, and the evaluator's the labels of the actual values.
///
/// An engine allocates all that it must have when it is made, and wipes its labels when it is
/// destroyed. One thread drives it; others may only read or fill buffers that no started batch is
/// using. Failures are Errors of Fault::Machine.
class Engine {
public:
  virtual ~Engine() = default;

  /// "cpu" or "cuda".
  [[nodiscard]] virtual const char *device() const = 0;

  /// Label memory and the registers of large circuits, as allocated.
  [[nodiscard]] virtual uint64_t labelBytes() const = 0;

  /// The ring of table buffers, all of one size: at least kMaxBundleRows, or the whole run's rows.
  [[nodiscard]] virtual size_t bufferCount() const = 0;
  [[nodiscard]] virtual std::span<Block> buffer(size_t index) = 0;
  /// How many further batches should be started before a started one is waited for. It is less
  /// than bufferCount(), and zero if start() does all the work.
  [[nodiscard]] virtual size_t lookahead() const = 0;

  /// These three need every started batch to be finished. The first zeroes the labels below `end`.
  virtual void clearLabels(uint64_t end) = 0;
  virtual void writeLabels(std::span<const uint32_t> addresses, std::span<const Block> labels) = 0;
  virtual void readLabels(std::span<const uint32_t> addresses, std::span<Block> labels) = 0;

  /// Starts garbling `batch` into a buffer, or evaluating it from one. Batches run in the order
  /// of starting. `batch` is not used after the call returns.
  virtual void start(const schedule::Batch &batch, size_t bufferIndex) = 0;
  /// Waits, without spinning, until the buffer holds the garbler's tables or the evaluator is
  /// done with the batch.
  virtual void finish(size_t bufferIndex) = 0;

  /// Room for this many rows, which lasts as long as the engine; or null if it has no memory of
  /// its own, or too little. It may succeed only once.
  [[nodiscard]] virtual HeldTables *holdTables(uint64_t /*rows*/) { return nullptr; }
  /// As start(), but the batch's rows are those from `firstRow` on in tables that an engine of the
  /// same kind holds. The buffer's own rows are not touched.
  virtual void startHeld(const schedule::Batch & /*batch*/, size_t /*bufferIndex*/,
                         HeldTables & /*tables*/, uint64_t /*firstRow*/) {
    throw std::logic_error("this back end holds no tables");
  }
};

} // namespace wavegate::engine
