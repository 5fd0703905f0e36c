#include "runtime/ot/expander.h"

namespace wavegate::ot {
namespace {

template <typename Level, typename Carry>
void eachMessage(const Batch &batch, Level *levels, Carry carry) {
  const size_t most = kTreesPerMessage * batch.iteration.set.depth;
  for (size_t at = 0; at < batch.levels(); at += most)
    carry(std::span(levels + at, std::min(most, batch.levels() - at)));
}

} // namespace

void sendLevels(Channel &channel, const Batch &batch, const Block *levels) {
  eachMessage(batch, levels, [&](auto message) { channel.send(std::as_bytes(message)); });
}

void receiveLevels(Channel &channel, const Batch &batch, Block *levels) {
  eachMessage(batch, levels,
              [&](auto message) { channel.receive(std::as_writable_bytes(message)); });
}

} // namespace wavegate::ot
