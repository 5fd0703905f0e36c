// A party of silent OT whose first base comes from a dealer with public keys, as in the known
// answers. Only the sender sends, so a test can run it to the end before the receiver.
#pragma once

#include "runtime/crypto/prg.h"
#include "runtime/ot/cpu/expander.h"
#include "runtime/ot/cuda/expander.h"
#include "runtime/ot/extension.h"

#include <variant>

namespace wavegate::test {

struct OnGpu {
  unsigned aesTables = 0;
};
using OtBackEnd = std::variant<OnGpu, device::cpu::InstructionSet>;

inline std::vector<Block> counterStream(uint64_t key, size_t count) {
  std::vector<Block> blocks(count);
  for (size_t i = 0; i < count; ++i)
    blocks[i] = {i, 0};
  crypto::Aes({key, 0}, crypto::Aes::Mode::Ecb).encrypt(blocks);
  return blocks;
}

inline Block dealtOffset() { return counterStream(0, 1)[0].withColour(1); }

inline ot::SilentKeys dealtKeys(bool isSender) {
  const std::vector<Block> keys = counterStream(0, 5);
  return {keys[1], keys[2], keys[3], dealtOffset().times(isSender), keys[4].times(isSender),
          isSender};
}

inline std::vector<Block> dealtBase(bool isSender, const ot::ParameterSet &set) {
  std::vector<Block> base = counterStream(1, set.baseSize());
  const Block offset = dealtOffset().times(!isSender);
  for (Block &cot : base)
    cot = cot.withColour(0) ^ offset.times(cot.colour());
  return base;
}

/// Iteration i has sets[i], and keeps a base for the next, if there is one.
inline ot::Extension extensionOf(ot::Channel &channel, const ot::SilentKeys &keys,
                                 std::span<const Block> base, OtBackEnd backEnd,
                                 const std::vector<ot::ParameterSet> &sets, unsigned threads = 2) {
  const auto *gpu = std::get_if<OnGpu>(&backEnd);
  ot::Extension extension(channel, keys,
                          gpu ? ot::cuda::makeExpander(keys, gpu->aesTables)
                              : ot::cpu::makeExpander(keys, std::get<1>(backEnd), threads),
                          [sets](uint64_t index) {
                            return ot::Iteration{sets.at(index), index + 1 < sets.size()
                                                                     ? sets[index + 1].baseSize()
                                                                     : 0};
                          });
  extension.start({base.begin(), base.end()});
  return extension;
}

inline ot::Extension dealtParty(ot::Channel &channel, bool isSender, OtBackEnd backEnd,
                                const std::vector<ot::ParameterSet> &sets) {
  return extensionOf(channel, dealtKeys(isSender), dealtBase(isSender, sets[0]), backEnd, sets);
}

/// Insecure sets, for quick tests. An iteration of the second has two messages.
constexpr ot::ParameterSet kShallowSet = {13, 6, 7};
constexpr ot::ParameterSet kWideSet = {ot::kTreesPerMessage + 3, 5, 6};
constexpr ot::ParameterSet kDeepSet = {5, 8, 9};

} // namespace wavegate::test
