// Correlated oblivious transfer, which gives the evaluator the labels of his input bits.
//
// The parties call one function each, with the same session id and the same public count. It
// takes one round trip, in messages of under 1 MiB whose sizes follow from the count alone: 8 KiB
// from the garbler, and 16 bytes a bit from the evaluator. For a count of 0 nothing is sent.
// The session id is public, and new for every call. A malformed message is a Fault::Peer.
#pragma once

#include "runtime/crypto/channel.h"
#include "runtime/crypto/delta.h"
#include "runtime/support/secret.h"

namespace wavegate::crypto {

/// The garbler's side. Returns each wire's label for 0.
[[nodiscard]] SecretVector<Block> sendCorrelatedLabels(Channel &channel, const Delta &delta,
                                                       Block sessionId, size_t count);

/// The evaluator's side. Returns, for each wire, delta.encode(its label for 0, its choice).
[[nodiscard]] SecretVector<Block> receiveCorrelatedLabels(Channel &channel, Block sessionId,
                                                          const SecretBits &choices);

} // namespace wavegate::crypto
