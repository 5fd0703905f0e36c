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
  Burst(transport::Link &link, Stream::Direction direction, uint32_t bytes, const ProbeRound &round)
      : link_(link), direction_(direction), nearSeconds_(round.nearRoundTrip / 1e6),
        opening_(round.nearRoundTrip == 0 || bytes == 0
                     ? 0
                     : round.connections * transport::kStripeBytes),
        bytes_(opening_ + bytes),
        ring_(std::min<uint64_t>(bytes_,
                                 std::max(3 * round.connections, 1U) * transport::kStripeBytes)) {
    if (round.connections != 0 && bytes != 0)
      stream_.emplace(link, direction, round.connections, bytes_);
  }

  /// Returns the rate at which a stream has arrived, or else zero.
  double move() {
    if (stream_)
      return moveOnStream();
    for (uint32_t done = 0; done < bytes_; done += ring_.size()) {
      const auto piece = std::span(ring_).first(std::min<size_t>(ring_.size(), bytes_ - done));
      if (direction_ == Stream::Direction::Send)
        link_.send(kProbe, piece);
      else
        link_.receiveExactly(kProbe, piece);
    }
    return 0;
  }

private:
  double moveOnStream() {
    uint64_t posted = stream_->post(std::span(ring_).first(opening_));
    stream_->wait(posted);
    const Stopwatch watch;
    std::vector<Sample> samples = {{0, link_.traffic().received}};
    if (opening_ > 0 && direction_ == Stream::Direction::Receive)
      link_.send(kProbe, {});
    else if (opening_ > 0)
      link_.receiveExactly(kProbe, {});
    for (uint64_t done = posted; done < bytes_; done = stream_->completed()) {
      while (posted < bytes_ &&
             std::min<uint64_t>(posted + kPieceBytes, bytes_) <= done + ring_.size())
        posted = stream_->post(std::span(ring_).subspan(
            posted % ring_.size(), std::min<uint64_t>(kPieceBytes, bytes_ - posted)));
      stream_->wait(done + 1);
      const uint64_t received = link_.traffic().received;
      samples.push_back({watch.seconds(), received});
    }
    if (opening_ == 0)
      return fastestRate(samples);
    const double seconds = samples.back().seconds;
    return 8.0 * (bytes_ - opening_) / std::max(seconds - nearSeconds_, seconds / 2);
  }

  transport::Link &link_;
  Stream::Direction direction_;
  double nearSeconds_;
  uint32_t opening_; // The first of the bytes.
  uint32_t bytes_;
  std::vector<std::byte> ring_;
  std::optional<Stream> stream_;
};

} // namespace

Arrivals exchangeBursts(transport::Link &link, uint32_t sent, uint32_t received,
                        const ProbeRound &round, const Stopwatch &clock) {
  Burst outgoing(link, Stream::Direction::Send, sent, round);
  Burst incoming(link, Stream::Direction::Receive, received, round);
  ProbeArrival own;
  std::vector<std::function<void()>> actions = {[&] {
    own.bitsPerSecond = incoming.move();
    own.microseconds = 1e6 * clock.seconds();
  }};
  if (sent != 0)
    actions.insert(actions.begin(), [&] { outgoing.move(); });
  sideBySide(link, actions);
  // The peer's answer also shows that the outgoing stream may be closed.
  return {own, exchangePlain(link, kProbe, own)};
}

} // namespace wavegate::protocol
