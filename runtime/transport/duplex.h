#pragma once

#include "runtime/transport/link.h"

namespace wavegate::transport {

/// Bytes in both directions, whose lengths both sides know, on a data connection of its own. The
/// thread that waits for them also decrypts them, so a round is not delayed by any other thread.
///
/// Both sides make their Duplexes and Streams in one order, and within the link's timeout of each
/// other; after that either may be as slow as it likes. They keep them until a message shows that
/// the peer has received everything. One thread at a time calls each. Its failures are the link's.
class Duplex {
public:
  /// Returns at once; the connection opens in the background. With a core to spare, exchanges with
  /// a near peer wait without sleeping.
  explicit Duplex(Link &link, bool hasCoreToSpare = false);
  Duplex(const Duplex &) = delete;
  Duplex &operator=(const Duplex &) = delete;
  ~Duplex();

  /// Returns when the system has taken all of `sent`, and `received` is full. Either may be empty.
  /// Neither side can stall the other, however much they send.
  void exchange(std::span<const std::byte> sent, std::span<std::byte> received);

private:
  class Keeper;
  std::unique_ptr<Keeper> keeper_;
};

} // namespace wavegate::transport
