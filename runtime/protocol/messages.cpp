#include "runtime/protocol/messages.h"

#include "runtime/transport/wire.h"

#include <sodium/crypto_hash_sha256.h>

#include <algorithm>

namespace wavegate::protocol {
namespace {

/// A connection moves this in some 10 ms, which repays its handshake.
constexpr uint64_t kBytesWorthAStream = 16 << 20;
constexpr uint64_t kMaxDefaultStreams = 16;

} // namespace

SessionId deriveId(std::string_view purpose,
                   std::initializer_list<std::span<const std::byte>> parts) {
  transport::Writer text;
  text.putText(purpose);
  for (const std::span<const std::byte> part : parts)
    text.putText({reinterpret_cast<const char *>(part.data()), part.size()});
  SessionId id;
  crypto_hash_sha256(id.data(), reinterpret_cast<const uint8_t *>(text.bytes().data()),
                     text.bytes().size());
  return id;
}

unsigned agreeOnStreams(const Start &alice, const Start &bob) {
  const auto [low, high] = std::minmax(alice.wantedStreams, bob.wantedStreams);
  if (high != 0)
    return std::min(low != 0 ? low : high, transport::kMaxStreamConnections);
  // Half the cores: the rest are for the engine, or for the peer on the same machine.
  const uint64_t byCores = std::min(alice.cores, bob.cores) / 2;
  return std::clamp<uint64_t>(std::min(alice.tableBytes / kBytesWorthAStream, byCores), 1,
                              kMaxDefaultStreams);
}

} // namespace wavegate::protocol
