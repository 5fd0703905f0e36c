// Correlated oblivious transfer (COT): the sender gets random labels, and the receiver gets each
// with or without the sender's offset, as it chooses.
//
// The parties make one object each, with the same session id and total, and call it with the same
// public counts. A small total goes by IKNP, whose check takes a round trip in each call. A large
// one takes random COTs from silent OT, and a round trip more; the receiver then sends each choice
// XOR its random one. Messages are under 1 MiB, and their sizes follow from the counts alone; for a
// count of 0 nothing is sent. The session id is public, and new for every pair of objects. A
// malformed message is a Fault::Peer.
#pragma once

#include "runtime/ot/iknp.h"
#include "runtime/ot/silent_ot.h"

#include <optional>

namespace wavegate::ot {

/// From this total on, silent OT sends under a third of IKNP's bytes, and is no slower on loopback.
constexpr uint64_t kLeastSilentTransfers = 300'000;

/// Zeros, on large pages.
[[nodiscard]] SecretVector<Block> roomForLabels(size_t count);

/// What each side sends for `total` transfers in one call, with the base transfers.
[[nodiscard]] SilentBytes bytesOfTransfers(uint64_t total);

/// Silent OT for counts that need not fill words.
class RandomCots {
public:
  RandomCots(Channel &channel, const crypto::Delta *delta, Block sessionId, uint64_t total);

  void make(std::span<Block> cots);

private:
  SilentOt silent_;
  SecretVector<Block> spare_; ///< The rest of the latest word.
};

/// The channel and the offset outlive it.
class CotSender {
public:
  /// `total` is the sum of all the counts, or 0 to have IKNP for any number.
  CotSender(Channel &channel, const crypto::Delta &delta, Block sessionId, uint64_t total = 0);

  /// Returns each wire's label for 0.
  [[nodiscard]] SecretVector<Block> offer(size_t count);

private:
  Channel &channel_;
  const crypto::Delta &delta_;
  Block sessionId_;
  std::optional<IknpSender> extension_;
  std::optional<RandomCots> random_;
};

class CotReceiver {
public:
  CotReceiver(Channel &channel, Block sessionId, uint64_t total = 0);

  /// Returns, for each wire, delta.encode(its label for 0, its choice).
  [[nodiscard]] SecretVector<Block> choose(const SecretBits &choices);

private:
  Channel &channel_;
  Block sessionId_;
  std::optional<IknpReceiver> extension_;
  std::optional<RandomCots> random_;
};

} // namespace wavegate::ot
