// Where tables go to and come from.
#pragma once

#include "runtime/crypto/prg.h"
#include "runtime/garble/pipeline.h"
#include "runtime/storage/preparation.h"
#include "runtime/transport/stream.h"

#include <deque>
#include <future>

namespace wavegate::garble {

/// Hides stored tables from the evaluator until its input is fixed, after Bellare, Hoang and
/// Rogaway. A job's row n is XORed with AES(its key, n), for a big-endian n: the key's CTR stream.
class TableMask {
public:
  /// `keys` outlives this. With none, it changes nothing.
  TableMask(std::span<const Block> keys, uint64_t rowsOfAJob) : keys_(keys), cutter_(rowsOfAJob) {}
  void xorInto(std::span<Block> rows);

private:
  std::span<const Block> keys_;
  storage::JobCutter cutter_;
  std::optional<crypto::Prg> stream_;
};

/// To or from the peer. What is posted is masked first.
class LinkChannel final : public TableChannel {
public:
  LinkChannel(transport::Stream &stream, TableMask mask)
      : stream_(stream), mask_(std::move(mask)) {}

  uint64_t post(std::span<Block> rows) override;
  void wait(uint64_t offset) override { stream_.wait(offset); }
  /// Counts from this channel's first byte.
  [[nodiscard]] uint64_t completed() const override { return stream_.completed() - start_; }

private:
  transport::Stream &stream_;
  uint64_t start_ = stream_.completed();
  TableMask mask_;
};

/// From the evaluator's disk. Other threads read the rows and unmask them, until its destruction.
class DiskChannel final : public TableChannel {
public:
  DiskChannel(storage::Preparation &preparation, TableMask mask)
      : preparation_(preparation), mask_(std::move(mask)) {}

  uint64_t post(std::span<Block> rows) override;
  void wait(uint64_t offset) override;
  [[nodiscard]] uint64_t completed() const override { return completed_; }

private:
  /// A buffer is read after the one before it, and unmasked after that one too.
  struct Pending {
    uint64_t end = 0;
    std::shared_future<void> read;
    std::shared_future<void> unmasked;
  };

  storage::Preparation &preparation_;
  TableMask mask_;
  uint64_t posted_ = 0;
  uint64_t completed_ = 0;
  std::deque<Pending> pending_;
};

} // namespace wavegate::garble
