#include "runtime/ot/expander.h"

namespace wavegate::ot {
namespace {

template <typename Level, typename Carry>
void eachMessage(const TreeGroup &group, Level *levels, Carry carry) {
  const size_t most = kTreesPerMessage * group.iteration.set.depth;
  for (size_t at = 0; at < group.levels(); at += most)
    carry(std::span(levels + at, std::min(most, group.levels() - at)));
}

} // namespace

void sendLevels(Channel &channel, const TreeGroup &group, const Block *levels) {
  eachMessage(group, levels, [&](auto message) { channel.send(std::as_bytes(message)); });
}

void receiveLevels(Channel &channel, const TreeGroup &group, Block *levels) {
  eachMessage(group, levels,
              [&](auto message) { channel.receive(std::as_writable_bytes(message)); });
}

} // namespace wavegate::ot
