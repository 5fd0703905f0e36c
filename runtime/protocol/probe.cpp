#include "runtime/protocol/probe.h"

#include "runtime/protocol/messages.h"
#include "runtime/support/stopwatch.h"
#include "runtime/transport/stream.h"

#include <algorithm>

namespace wavegate::protocol {
namespace {

using transport::Stream;

struct Burst {
  uint32_t bytes = 0;
  uint32_t connections = 0; ///< Of a stream of its own; zero for the control connection.
};
constexpr Burst kEndOfProbe{0, UINT32_MAX};

constexpr unsigned kMostPings = 8;
constexpr unsigned kMostBursts = 8;
constexpr uint32_t kFirstBurstBytes = 128 << 10;
constexpr uint32_t kMostBurstBytes = 512 << 20;
constexpr uint32_t kPieceBytes = transport::kStripeBytes;

/// Moves a burst through a small ring of buffers, and returns the seconds since the receiver asked
/// for it. That is once a first stripe has shown each connection to be open.
double moveOnStream(transport::Link &link, Stream::Direction direction, Burst burst) {
  const uint64_t opening = uint64_t{burst.connections} * kPieceBytes;
  const uint64_t total = opening + burst.bytes;
  std::vector<std::byte> ring(4 * opening);
  Stream stream(link, direction, burst.connections, total);
  const auto confirm = [&] {
    if (direction == Stream::Direction::Receive)
      link.send(kProbe, {});
    else
      link.receiveExactly(kProbe, {});
  };
  uint64_t posted = stream.post(std::span(ring).first(opening));
  stream.wait(posted);
  const Stopwatch watch;
  confirm();
  while (posted < total) {
    if (posted >= ring.size())
      stream.wait(posted - ring.size() + kPieceBytes);
    posted = stream.post(std::span(ring).subspan(posted % ring.size(),
                                                 std::min<uint64_t>(kPieceBytes, total - posted)));
  }
  stream.wait(total);
  const double seconds = watch.seconds();
  confirm();
  return seconds;
}

/// An empty burst is one empty message.
template <typename Move>
void moveInMessages(uint32_t bytes, const Move &move) {
  std::vector<std::byte> piece(std::min(bytes, kPieceBytes));
  for (uint32_t done = 0; done == 0 || done < bytes; done += kPieceBytes)
    move(std::span(piece).first(std::min(kPieceBytes, bytes - done)));
}

/// The seconds that a burst takes to arrive, less the round trip of asking for it.
double timeBurst(transport::Link &link, Burst burst, double roundTrip) {
  const Stopwatch watch;
  sendPlain(link, kProbe, burst);
  if (burst.connections != 0)
    return moveOnStream(link, Stream::Direction::Receive, burst) - roundTrip;
  moveInMessages(burst.bytes,
                 [&](std::span<std::byte> piece) { link.receiveExactly(kProbe, piece); });
  return watch.seconds() - roundTrip;
}

double measureRoundTrip(transport::Link &link) {
  // Only a short round trip is worth repeating, and only there does a busy core hide it.
  constexpr double kPingSeconds = 0.015;
  const Stopwatch watch;
  double least = timeBurst(link, {}, 0);
  for (unsigned pings = 1; pings < kMostPings && watch.seconds() < kPingSeconds; ++pings)
    least = std::min(least, timeBurst(link, {}, 0));
  return least;
}

} // namespace

plan::LinkSpeed measureLink(transport::Link &link, unsigned connections, const Stakes &stakes) {
  constexpr double kBurstSeconds = 0.025;
  constexpr double kLeastBurstSeconds = 0.012;
  // In TCP's slow start, each burst is at least twice as fast as the one before.
  constexpr double kSteadyGrowth = 1.3;
  // Above this, one connection's cipher may be the limit, and not the link.
  constexpr double kOneConnectionRate = 2e9;
  constexpr double kNearSeconds = 0.005;
  // While the rate still grows, the probe may take this long, or this part of the run.
  constexpr double kUsualSeconds = 0.2;
  constexpr double kPartOfRun = 0.05;

  const Stopwatch watch;
  plan::LinkSpeed speed{1e3, std::min(measureRoundTrip(link), 60.0)};
  Burst burst{kFirstBurstBytes};
  for (unsigned count = 0; count < kMostBursts; ++count) {
    // Noise in the round trip must not make a short burst look fast.
    const double seconds =
        std::max(timeBurst(link, burst, speed.roundTripSeconds), speed.roundTripSeconds / 10);
    const double rate = std::min(8.0 * burst.bytes / seconds, plan::kLoopback.bitsPerSecond);
    const bool isSteady =
        seconds >= kLeastBurstSeconds &&
        (rate <= kSteadyGrowth * speed.bitsPerSecond || seconds >= 20 * speed.roundTripSeconds);
    speed.bitsPerSecond = std::max(speed.bitsPerSecond, rate);
    const bool widens = burst.connections == 0 && connections > 1 && rate > kOneConnectionRate &&
                        speed.roundTripSeconds < kNearSeconds;
    const double runSeconds = isSteady && !widens ? 0 : stakes(speed);
    const double bytes = std::clamp(speed.bitsPerSecond / 8 * kBurstSeconds, 2.0 * burst.bytes,
                                    (widens ? 256.0 : 16.0) * burst.bytes);
    const double nextEnd =
        watch.seconds() + speed.roundTripSeconds + 8 * bytes / speed.bitsPerSecond;
    if (runSeconds == 0 || nextEnd > std::max(kUsualSeconds, kPartOfRun * runSeconds))
      break;
    burst = {static_cast<uint32_t>(std::min<double>(bytes, kMostBurstBytes)),
             widens ? std::min(connections, transport::kMaxStreamConnections) : burst.connections};
  }
  sendPlain(link, kProbe, kEndOfProbe);
  sendPlain(link, kProbe, std::bit_cast<LinkSpeedBits>(speed));
  return speed;
}

plan::LinkSpeed answerProbe(transport::Link &link) {
  for (unsigned count = 0; count <= kMostPings + kMostBursts; ++count) {
    const auto burst = receivePlain<Burst>(link, kProbe);
    if (burst.connections == kEndOfProbe.connections) {
      const auto speed = std::bit_cast<plan::LinkSpeed>(receivePlain<LinkSpeedBits>(link, kProbe));
      if (speed.isPlausible())
        return speed;
    }
    if (burst.bytes > kMostBurstBytes || burst.connections > transport::kMaxStreamConnections)
      break;
    if (burst.connections == 0 || burst.bytes == 0)
      moveInMessages(burst.bytes, [&](std::span<std::byte> piece) { link.send(kProbe, piece); });
    else
      moveOnStream(link, Stream::Direction::Send, burst);
  }
  fail(Fault::Peer, "the peer sent a malformed probe of the link");
}

} // namespace wavegate::protocol
