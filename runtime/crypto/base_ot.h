// 128 oblivious transfers of random keys on ristretto255: Masny and Rindal (ePrint 2019/706),
// batched as by McQuoid, Rosulek and Roy (ePrint 2021/682). A point that is invalid or the
// identity is a Fault::Peer.
#pragma once

#include "runtime/crypto/channel.h"
#include "runtime/crypto/constant_time.h"
#include "runtime/support/block.h"
#include "runtime/support/secret.h"

#include <array>

namespace wavegate::crypto {

constexpr size_t kBaseTransfers = 128;

/// One key for each base transfer.
using BaseKeys = SecretVector<Block>;

/// The receiver's choice in a transfer: that bit of `choices`.
[[nodiscard]] inline uint64_t baseChoice(const Block &choices, size_t transfer) {
  return opaque((transfer < 64 ? choices.low : choices.high) >> transfer % 64 & 1);
}

/// The keys for choice 0 and those for choice 1.
[[nodiscard]] std::array<BaseKeys, 2> sendBaseKeys(Channel &channel, Block sessionId);

/// The chosen keys. No branch or address depends on `choices`.
[[nodiscard]] BaseKeys receiveBaseKeys(Channel &channel, Block sessionId, const Block &choices);

} // namespace wavegate::crypto
