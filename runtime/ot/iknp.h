// Extends 128 base transfers to any number of correlated ones, in the semi-honest model (Ishai,
// Kilian, Nissim and Petrank, CRYPTO 2003). Only the receiver sends. A set of base keys serves one
// pair of these objects: a second would reveal the XOR of their choices.
#pragma once

#include "runtime/crypto/prg.h"
#include "runtime/ot/base_ot.h"

namespace wavegate::ot {

/// What each side sends once, with its first transfer. The base transfers run the other way.
constexpr uint64_t kSetupBytesOfSender = kBaseReceiverBytes;
constexpr uint64_t kSetupBytesOfReceiver = kBaseSenderBytes;

/// What the receiver sends besides, in one call for `count` transfers. The sender sends nothing.
[[nodiscard]] constexpr uint64_t bytesOfReceiver(uint64_t count) {
  return (count + kBaseTransfers - 1) / kBaseTransfers * kBaseTransfers * sizeof(Block);
}

/// Each call of extend() matches one of the receiver's, of the same length.
class IknpSender {
public:
  /// `keys` are those that the bits of `offset` chose. The channel and the offset outlive this.
  IknpSender(Channel &channel, const Block &offset, const BaseKeys &keys)
      : channel_(channel), offset_(offset), streams_(keys.begin(), keys.end()) {}

  /// Gives the next rows Q[n].
  void extend(std::span<Block> labels);

private:
  Channel &channel_;
  const Block &offset_;
  std::vector<crypto::Prg> streams_;
  SecretVector<Block> matrix_;
};

class IknpReceiver {
public:
  IknpReceiver(Channel &channel, const std::array<BaseKeys, 2> &keys)
      : channel_(channel), zeroStreams_(keys[0].begin(), keys[0].end()),
        oneStreams_(keys[1].begin(), keys[1].end()) {}

  /// Gives Q[n] ⊕ choices[n]·offset, for as many labels as there are choices.
  void extend(std::span<const uint8_t> choices, std::span<Block> labels);

private:
  Channel &channel_;
  std::vector<crypto::Prg> zeroStreams_;
  std::vector<crypto::Prg> oneStreams_;
  SecretVector<Block> packed_;
  SecretVector<Block> matrix_;
  SecretVector<Block> message_;
};

} // namespace wavegate::ot
