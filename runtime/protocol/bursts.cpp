#include "runtime/protocol/bursts.h"

#include "runtime/protocol/messages.h"
#include "runtime/transport/stream.h"

#include <algorithm>

namespace wavegate::protocol {
namespace {

using transport::Stream;

/// The link counts a piece once it is whole, so small ones show when bytes arrive.
constexpr uint32_t kPieceBytes = 64 << 10;

struct Sample {
  double seconds;
  uint64_t bytes;
};

/// The rate of the faster half of a stream's bytes, which leaves out the opening of its
/// connections and most of TCP's slow start. A shorter part could have waited in a buffer.
double fastestRate(std::span<const Sample> samples) {
  const uint64_t part = (samples.back().bytes - samples.front().bytes) / 2;
  double fastest = 0;
  for (const Sample &first : samples) {
    const auto last = std::ranges::upper_bound(samples, first.bytes + part, {}, &Sample::bytes);
    if (last != samples.end() && last->seconds > first.seconds)
      fastest =
          std::max(fastest, 8 * (last->bytes - first.bytes) / (last->seconds - first.seconds));
  }
  return fastest;
}

/// The bytes of one direction.
class Burst {
public:
  Burst(transport::Link &link, Stream::Direction direction, uint32_t bytes, unsigned connections)
      : link_(link), direction_(direction), bytes_(bytes),
        ring_(std::min<uint64_t>(bytes, std::max(3 * connections, 1U) * transport::kStripeBytes)) {
    if (connections != 0 && bytes != 0)
      stream_.emplace(link, direction, connections, bytes);
  }

  /// Returns the rates at which a stream has arrived, or else zeros.
  ProbeArrival move() {
    if (stream_)
      return moveOnStream();
    for (uint32_t done = 0; done < bytes_; done += ring_.size()) {
      const auto piece = std::span(ring_).first(std::min<size_t>(ring_.size(), bytes_ - done));
      if (direction_ == Stream::Direction::Send)
        link_.send(kProbe, piece);
      else
        link_.receiveExactly(kProbe, piece);
    }
    return {};
  }

private:
  ProbeArrival moveOnStream() {
    const Stopwatch watch;
    std::vector<Sample> samples = {{0, link_.traffic().received}};
    uint64_t posted = 0;
    for (uint64_t done = 0; done < bytes_; done = stream_->completed()) {
      while (posted < bytes_ &&
             std::min<uint64_t>(posted + kPieceBytes, bytes_) <= done + ring_.size())
        posted = stream_->post(std::span(ring_).subspan(
            posted % ring_.size(), std::min<uint64_t>(kPieceBytes, bytes_ - posted)));
      stream_->wait(done + 1);
      const uint64_t received = link_.traffic().received;
      samples.push_back({watch.seconds(), received});
    }
    const double seconds = samples.back().seconds - samples[1].seconds;
    const double mean = seconds > 0 ? 8 * (samples.back().bytes - samples[1].bytes) / seconds : 0;
    return {0, static_cast<uint64_t>(fastestRate(samples)), static_cast<uint64_t>(mean)};
  }

  transport::Link &link_;
  Stream::Direction direction_;
  uint32_t bytes_;
  std::vector<std::byte> ring_;
  std::optional<Stream> stream_;
};

} // namespace

Arrivals exchangeBursts(transport::Link &link, uint32_t sent, uint32_t received,
                        unsigned connections, const Stopwatch &clock) {
  Burst outgoing(link, Stream::Direction::Send, sent, connections);
  Burst incoming(link, Stream::Direction::Receive, received, connections);
  ProbeArrival own;
  std::vector<std::function<void()>> actions = {[&] {
    own = incoming.move();
    own.microseconds = 1e6 * clock.seconds();
  }};
  if (sent != 0)
    actions.insert(actions.begin(), [&] { outgoing.move(); });
  sideBySide(link, actions);
  // The peer's answer also shows that the outgoing stream may be closed.
  return {own, exchangePlain(link, kProbe, own)};
}

} // namespace wavegate::protocol
