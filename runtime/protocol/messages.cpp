#include "runtime/protocol/messages.h"

#include <sodium/crypto_hash_sha256.h>

#include <algorithm>

namespace wavegate::protocol {
namespace {

/// A connection moves this in some 10 ms, which repays its handshake.
constexpr uint64_t kBytesWorthAStream = 16 << 20;
constexpr uint64_t kMaxDefaultStreams = 16;
/// Linux lets a connection have 3 to 4 MB under way, so 10 Gb/s takes one for each 3 ms.
constexpr uint64_t kWindowBytes = 3'000'000;
constexpr uint64_t kRoundTripMicrosecondsAStream = 3000;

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
  const uint64_t forCiphers =
      std::min({alice.tableBytes / kBytesWorthAStream, byCores, kMaxDefaultStreams});
  const uint64_t roundTrip = std::max(alice.roundTripMicroseconds, bob.roundTripMicroseconds);
  const uint64_t forDistance =
      std::min(alice.tableBytes / kWindowBytes, roundTrip / kRoundTripMicrosecondsAStream);
  return std::clamp<uint64_t>(std::max(forCiphers, forDistance), 1,
                              transport::kMaxStreamConnections);
}

Busy compareSheets(TimeSheet alice, TimeSheet bob) {
  const auto seconds = [](uint64_t microseconds) { return 1e-6 * microseconds; };
  // One end of the stream also counts as busy while the other is idle, or has not yet begun.
  const double link = std::min(seconds(alice.streamBusy) - seconds(bob.streamIdle),
                               seconds(bob.streamBusy) - seconds(alice.streamIdle));
  return {seconds(alice.working), std::max(link, 0.0), seconds(bob.working)};
}

} // namespace wavegate::protocol
