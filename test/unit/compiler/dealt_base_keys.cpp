// Stands in for runtime/ot/base_ot.cpp, whose curve arithmetic is the same for every program and
// would take over half of the random programs' time. The sender simply shows both keys.
#include "runtime/crypto/random.h"
#include "runtime/ot/base_ot.h"

namespace wavegate::ot {

std::array<BaseKeys, 2> sendBaseKeys(Channel &channel, Block /*sessionId*/) {
  std::array keys = {BaseKeys(kBaseTransfers), BaseKeys(kBaseTransfers)};
  for (BaseKeys &each : keys) {
    crypto::fillRandom(as_writable_bytes(std::span(each)));
    channel.send(as_bytes(std::span(each)));
  }
  return keys;
}

BaseKeys receiveBaseKeys(Channel &channel, Block /*sessionId*/, const Block &choices) {
  std::array keys = {BaseKeys(kBaseTransfers), BaseKeys(kBaseTransfers)};
  for (BaseKeys &each : keys)
    channel.receive(as_writable_bytes(std::span(each)));
  BaseKeys chosen(kBaseTransfers);
  for (size_t k = 0; k < kBaseTransfers; ++k)
    chosen[k] = keys[baseChoice(choices, k)][k];
  return chosen;
}

} // namespace wavegate::ot
