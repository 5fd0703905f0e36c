// Correlated oblivious transfer, which gives the evaluator the labels of his input bits.
//
// The parties make one object each, with the same session id, and call it with the same public
// counts. The first transfer takes a round trip and 8 KiB from the garbler. Each takes 16 bytes a
// bit from the evaluator, in messages of under 1 MiB whose sizes follow from the count alone; for a
// count of 0 nothing is sent. The session id is public, and new for every pair of objects. A
// malformed message is a Fault::Peer.
#pragma once

#include "runtime/crypto/delta.h"
#include "runtime/crypto/iknp.h"

#include <optional>

namespace wavegate::crypto {

/// The garbler's side. The channel and the offset outlive it.
class LabelSender {
public:
  LabelSender(Channel &channel, const Delta &delta, Block sessionId)
      : channel_(channel), delta_(delta), sessionId_(sessionId) {}

  /// Returns each wire's label for 0.
  [[nodiscard]] SecretVector<Block> offer(size_t count);

private:
  Channel &channel_;
  const Delta &delta_;
  Block sessionId_;
  std::optional<IknpSender> extension_;
};

/// The evaluator's side.
class LabelReceiver {
public:
  LabelReceiver(Channel &channel, Block sessionId) : channel_(channel), sessionId_(sessionId) {}

  /// Returns, for each wire, delta.encode(its label for 0, its choice).
  [[nodiscard]] SecretVector<Block> choose(const SecretBits &choices);

private:
  Channel &channel_;
  Block sessionId_;
  std::optional<IknpReceiver> extension_;
};

} // namespace wavegate::crypto
