// 128 oblivious transfers of random keys on ristretto255: Masny and Rindal (ePrint 2019/706),
// batched as by McQuoid, Rosulek and Roy (ePrint 2021/682). A point that is invalid or the
// identity is a Fault::Peer.
#pragma once

#include "runtime/crypto/constant_time.h"
#include "runtime/support/block.h"
#include "runtime/support/secret.h"

#include <array>
#include <span>

namespace wavegate::ot {

/// An ordered, authenticated link to the other party. Each receive() matches one send() of the
/// same length, which both sides know beforehand. Failures are Errors of Fault::Peer.
class Channel {
public:
  virtual ~Channel() = default;

  /// The message is on its way when this returns. Both sides may send at once, so a message of
  /// under 100 bytes on an idle link must not wait for the peer to receive it.
  virtual void send(std::span<const std::byte> message) = 0;
  /// Waits until `message` is filled.
  virtual void receive(std::span<std::byte> message) = 0;
};

constexpr size_t kBaseTransfers = 128;

/// What each side sends for all of them: one point, and two points a transfer.
constexpr uint64_t kBaseSenderBytes = 32;
constexpr uint64_t kBaseReceiverBytes = kBaseTransfers * 2 * 32;

/// One key for each base transfer.
using BaseKeys = SecretVector<Block>;

/// The receiver's choice in a transfer: that bit of `choices`.
[[nodiscard]] inline uint64_t baseChoice(const Block &choices, size_t transfer) {
  return crypto::opaque((transfer < 64 ? choices.low : choices.high) >> transfer % 64 & 1);
}

/// The keys for choice 0 and those for choice 1.
[[nodiscard]] std::array<BaseKeys, 2> sendBaseKeys(Channel &channel, Block sessionId);

/// The chosen keys. No branch or address depends on `choices`.
[[nodiscard]] BaseKeys receiveBaseKeys(Channel &channel, Block sessionId, const Block &choices);

} // namespace wavegate::ot
