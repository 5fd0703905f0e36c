#include "runtime/crypto/ot.h"

#include "runtime/crypto/base_ot.h"
#include "runtime/crypto/iknp.h"

namespace wavegate::crypto {

// The base transfers run against the direction of the extended ones.

SecretVector<Block> sendCorrelatedLabels(Channel &channel, const Delta &delta, Block sessionId,
                                         size_t count) {
  if (count == 0)
    return {};
  const Block &offset = delta.exposeToGarble();
  return extendAsSender(channel, offset, receiveBaseKeys(channel, sessionId, offset), count);
}

SecretVector<Block> receiveCorrelatedLabels(Channel &channel, Block sessionId,
                                            const SecretBits &choices) {
  if (choices.empty())
    return {};
  return extendAsReceiver(channel, sendBaseKeys(channel, sessionId), choices);
}

} // namespace wavegate::crypto
