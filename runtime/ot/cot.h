// Correlated oblivious transfer (COT): the sender gets random labels, and the receiver gets each
// with or without the sender's offset, as it chooses.
//
// The parties make one object each, with the same session id, and call it with the same public
// counts. The first transfer takes a round trip. Messages are under 1 MiB, and their sizes follow
// from the count alone; for a count of 0 nothing is sent. The session id is public, and new for
// every pair of objects. A malformed message is a Fault::Peer.
#pragma once

#include "runtime/crypto/delta.h"
#include "runtime/ot/iknp.h"

#include <optional>

namespace wavegate::ot {

/// The channel and the offset outlive it.
class CotSender {
public:
  CotSender(Channel &channel, const crypto::Delta &delta, Block sessionId)
      : channel_(channel), delta_(delta), sessionId_(sessionId) {}

  /// Returns each wire's label for 0.
  [[nodiscard]] SecretVector<Block> offer(size_t count);

private:
  Channel &channel_;
  const crypto::Delta &delta_;
  Block sessionId_;
  std::optional<IknpSender> extension_;
};

class CotReceiver {
public:
  CotReceiver(Channel &channel, Block sessionId) : channel_(channel), sessionId_(sessionId) {}

  /// Returns, for each wire, delta.encode(its label for 0, its choice).
  [[nodiscard]] SecretVector<Block> choose(const SecretBits &choices);

private:
  Channel &channel_;
  Block sessionId_;
  std::optional<IknpReceiver> extension_;
};

} // namespace wavegate::ot
