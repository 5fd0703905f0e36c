// Extends 128 base transfers to any number of correlated ones, in the semi-honest model (Ishai,
// Kilian, Nissim and Petrank, CRYPTO 2003). Only the receiver sends. A set of base keys serves one
// call: a second would reveal the XOR of the two calls' choices.
#pragma once

#include "runtime/crypto/base_ot.h"

namespace wavegate::crypto {

/// `keys` are those that the bits of `offset` chose. Returns Q[n] for each n below `count`.
[[nodiscard]] SecretVector<Block> extendAsSender(Channel &channel, const Block &offset,
                                                 const BaseKeys &keys, size_t count);

/// Returns Q[n] ⊕ choices[n]·offset for each n.
[[nodiscard]] SecretVector<Block>
extendAsReceiver(Channel &channel, const std::array<BaseKeys, 2> &keys, const SecretBits &choices);

} // namespace wavegate::crypto
