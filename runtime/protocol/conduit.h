#pragma once

#include "runtime/crypto/prg.h"
#include "runtime/garble/pipeline.h"
#include "runtime/transport/stream.h"

#include <deque>
#include <future>
#include <optional>

namespace wavegate::prepared {
class Preparation;
}

namespace wavegate::protocol {

/// Hides prepared tables from Bob until his input is fixed, after Bellare, Hoang and Rogaway. Row n
/// is XORed with AES(mask key, n), for a big-endian n: the key's CTR stream.
using TableMask = crypto::Prg;

/// To or from the peer.
class LinkConduit final : public garble::TableChannel {
public:
  /// With a key, what is posted is masked before it is sent.
  explicit LinkConduit(transport::Stream &stream, const Block *maskKey = nullptr);

  uint64_t post(std::span<Block> rows) override;
  void wait(uint64_t offset) override { stream_.wait(offset); }
  /// Counts from this conduit's first byte.
  [[nodiscard]] uint64_t completed() const override { return stream_.completed() - start_; }

private:
  transport::Stream &stream_;
  uint64_t start_ = stream_.completed();
  std::optional<TableMask> mask_;
};

/// From Bob's disk. Other threads read the rows and take off their mask, until its destruction.
class DiskConduit final : public garble::TableChannel {
public:
  DiskConduit(prepared::Preparation &preparation, const Block &maskKey)
      : preparation_(preparation), mask_(maskKey) {}

  uint64_t post(std::span<Block> rows) override;
  void wait(uint64_t offset) override;
  [[nodiscard]] uint64_t completed() const override { return completed_; }

private:
  /// Each of its two steps follows the same step of the buffer before.
  struct Pending {
    uint64_t end = 0;
    std::shared_future<void> read;
    std::shared_future<void> unmasked;
  };

  prepared::Preparation &preparation_;
  TableMask mask_;
  uint64_t posted_ = 0;
  uint64_t completed_ = 0;
  std::deque<Pending> pending_;
};

} // namespace wavegate::protocol
