// Extends 128 base transfers to any number of correlated ones (Ishai, Kilian, Nissim and Petrank,
// CRYPTO 2003). Each call checks that the receiver made one choice in all rows, by the revised test
// of Keller, Orsini and Scholl (ePrint 2015/546). Bit 0 of a label is not checked, so whoever fears
// a cheat must overwrite it. A set of base keys serves one pair of these objects: a second would
// reveal the XOR of their choices.
#pragma once

#include "runtime/crypto/prg.h"
#include "runtime/ot/base_ot.h"

namespace wavegate::ot {

/// What each side sends once, with its first transfer. The base transfers run the other way.
constexpr uint64_t kSetupBytesOfSender = kBaseReceiverBytes;
constexpr uint64_t kSetupBytesOfReceiver = kBaseSenderBytes;

/// What each sends besides, in one call for `count` transfers.
constexpr uint64_t kCheckBytesOfSender = sizeof(Block);
[[nodiscard]] constexpr uint64_t bytesOfReceiver(uint64_t count) {
  return ((count + kBaseTransfers - 1) / kBaseTransfers + 2) * kBaseTransfers * sizeof(Block);
}

/// Each call of extend() matches one of the receiver's, of the same length.
class IknpSender {
public:
  /// `keys` are those that the bits of `offset` chose. The channel and the offset outlive this.
  IknpSender(Channel &channel, const Block &offset, const BaseKeys &keys)
      : channel_(channel), offset_(offset), streams_(keys.begin(), keys.end()) {}

  /// Gives the next rows Q[n]. Fails with Fault::Peer if the check does; the offset is then spent.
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
        oneStreams_(keys[1].begin(), keys[1].end()),
        replayedStreams_(keys[0].begin(), keys[0].end()) {}

  /// Gives Q[n] ⊕ choices[n]·offset, for as many labels as there are choices.
  void extend(std::span<const uint8_t> choices, std::span<Block> labels);

private:
  Channel &channel_;
  std::vector<crypto::Prg> zeroStreams_;
  std::vector<crypto::Prg> oneStreams_;
  /// The first again, for the check. Drawing the rows anew is faster than keeping them.
  std::vector<crypto::Prg> replayedStreams_;
  SecretVector<Block> packed_;
  SecretVector<Block> matrix_;
  SecretVector<Block> message_;
};

} // namespace wavegate::ot
