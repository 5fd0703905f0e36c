#include "runtime/protocol/probe.h"

#include "runtime/protocol/bursts.h"
#include "runtime/protocol/messages.h"
#include "runtime/transport/stream.h"

#include <algorithm>

namespace wavegate::protocol {
namespace {

constexpr unsigned kMostPings = 8;
constexpr unsigned kMostRounds = 12;
constexpr uint32_t kMostBurstBytes = 512 << 20;
constexpr double kLeastRate = 1e3;
/// Beyond this round trip TCP's window may be the limit, and not the link.
constexpr double kNearSeconds = 0.005;
/// Within it and above this rate, the ciphers may be.
constexpr double kCipherRate = 1.5e9;

/// What is known of one direction.
struct Way {
  uint32_t bytes = 0;       ///< Of its latest burst.
  double rate = kLeastRate; ///< The link has at least this.
  unsigned longBursts = 0;  ///< In a row, that may have waited for TCP's window.
  bool isWide = false;      ///< It has been tried on several connections.
  bool isSettled = false;
};

class Probe {
public:
  Probe(transport::Link &link, const Prober &prober) : link_(link), prober_(prober) {}

  plan::LinkSpeed measure(const Stakes &stakes) {
    // While a rate still grows, the probe may take this long, or this part of the run.
    constexpr double kUsualSeconds = 0.2;
    constexpr double kPartOfRun = 0.02;
    ping();
    // An evaluator may have a slow upload, which garbling would hardly use.
    std::optional round = ProbeRound{.bytesToProber = 128 << 10, .bytesFromProber = 32 << 10};
    for (unsigned count = 0; round && count < kMostRounds; ++count) {
      play(*round);
      const double runSeconds = down_.isSettled && up_.isSettled ? 0 : stakes(speed());
      if (runSeconds == 0)
        break;
      round = nextRound(std::max(kUsualSeconds, kPartOfRun * runSeconds) - clock_.seconds());
    }
    return speed();
  }

private:
  /// The rate of a direction, or that of the other if it is higher by no more than the error.
  [[nodiscard]] double evened(const Way &way) const {
    const double faster = std::max(down_.rate, up_.rate);
    return way.rate * (way.isSettled ? 1.5 : 4.5) > faster ? faster : way.rate;
  }

  [[nodiscard]] plan::LinkSpeed speed() const {
    plan::LinkSpeed speed(evened(down_), roundTrip_);
    speed.bitsPerSecond[prober_.party] = evened(up_);
    return speed;
  }

  [[nodiscard]] bool isCipherBound(const Way &way) const {
    return roundTrip_ < kNearSeconds && way.rate > kCipherRate;
  }

  [[nodiscard]] unsigned connectionsForCiphers() const {
    return prober_.streams != 0 ? prober_.streams : std::min(prober_.cores / 2, 8U);
  }

  Arrivals ask(const ProbeRound &round) {
    sendPlain(link_, kProbe, round);
    return exchangeBursts(link_, round.bytesFromProber, round.bytesToProber, round.connections,
                          clock_);
  }

  void ping() {
    // Only a short round trip is worth repeating, and only there does a busy core hide it.
    constexpr double kPingSeconds = 0.015;
    for (unsigned count = 0; count == 0 || (count < kMostPings && clock_.seconds() < kPingSeconds);
         ++count) {
      const double start = clock_.seconds();
      peersLag_ = std::min(peersLag_, ask({}).peers.microseconds / 1e6 - start);
      roundTrip_ = std::min(roundTrip_, clock_.seconds() - start);
    }
  }

  /// A burst is timed from the request, so no buffer on the way can flatter its rate.
  void play(const ProbeRound &round) {
    const double expectedDown = evened(down_);
    const double expectedUp = evened(up_);
    const double start = clock_.seconds();
    const auto [own, peers] = ask(round);
    learn(down_, round.bytesToProber, own.microseconds / 1e6 - start - roundTrip_,
          own.bitsPerSecond, expectedDown);
    learn(up_, round.bytesFromProber, peers.microseconds / 1e6 - start - peersLag_,
          peers.bitsPerSecond, expectedUp);
  }

  void learn(Way &way, uint32_t bytes, double seconds, double streamRate, double expected) const {
    // In TCP's slow start, each burst is about twice as fast as the one before.
    constexpr double kSteadyGrowth = 1.3;
    if (bytes == 0)
      return;
    // Noise in the round trip must not make a short burst look fast.
    seconds = std::max(seconds, roundTrip_ / 10);
    const double rate =
        std::min(std::max(8.0 * bytes / seconds, streamRate), plan::kLoopback.slowerRate());
    const bool isFar = roundTrip_ >= kNearSeconds;
    const bool isLong = isFar && seconds >= roundTrip_ / 2;
    // A burst that is slower than the last may be the first to have filled the window.
    const bool isSteady = rate <= kSteadyGrowth * (way.longBursts > 0 ? way.rate : expected) &&
                          (!isLong || kSteadyGrowth * rate >= way.rate);
    way = {bytes, std::max(way.rate, rate), isLong ? way.longBursts + 1 : 0, streamRate > 0};
    if (isCipherBound(way))
      way.isSettled = isSteady && seconds >= burstSeconds(way) / 2 &&
                      (way.isWide || connectionsForCiphers() <= 1);
    else
      way.isSettled = way.isWide || (seconds >= burstSeconds(way) / 2 &&
                                     (isSteady || seconds >= 20 * roundTrip_));
  }

  [[nodiscard]] double burstSeconds(const Way &way) const {
    return isCipherBound(way) ? 0.012 : 0.024;
  }

  /// Nothing if no round that would tell more is sure to end within these seconds.
  [[nodiscard]] std::optional<ProbeRound> nextRound(double secondsLeft) const {
    if (const std::optional<ProbeRound> round = roundPastSlowStart(secondsLeft))
      return round;
    const auto bytesFor = [&](const Way &way, double mostBytes) -> uint32_t {
      const double rate = way.longBursts > 0 ? way.rate : evened(way);
      const double bytes = std::max(std::min(rate / 8 * burstSeconds(way), mostBytes),
                                    isCipherBound(way) ? 0 : 2.0 * way.bytes);
      const bool fits = roundTrip_ + 8 * bytes / rate <= secondsLeft;
      return way.isSettled || !fits ? 0 : std::min<double>(bytes, kMostBurstBytes);
    };
    // The two directions would compete for the cores, so they take turns.
    const Way &next = !down_.isSettled ? down_ : up_;
    ProbeRound round;
    if (isCipherBound(next)) {
      (&next == &down_ ? round.bytesToProber : round.bytesFromProber) =
          bytesFor(next, kMostBurstBytes);
      if (connectionsForCiphers() > 1)
        round.connections = std::min(connectionsForCiphers(), transport::kMaxStreamConnections);
    } else {
      const double mostBytes = 16.0 * std::max(down_.bytes, up_.bytes);
      round = {bytesFor(down_, mostBytes), bytesFor(up_, mostBytes)};
    }
    return round.bytesToProber + round.bytesFromProber != 0 ? std::optional(round) : std::nullopt;
  }

  /// One connection would take many more round trips to fill a long link, and its buffers may
  /// never do so. Many connections, with one long burst, fill it within a few.
  [[nodiscard]] std::optional<ProbeRound> roundPastSlowStart(double secondsLeft) const {
    constexpr double kRoundTripsToOpen = 4;
    constexpr double kRoundTripsToFill = 3;
    constexpr double kHopedGrowth = 16;
    constexpr double kSecondsOfAConnection = 0.003;
    constexpr double kBytesOfAConnection = 2 * transport::kStripeBytes;
    const auto isHeldBack = [](const Way &way) { return !way.isSettled && way.longBursts >= 2; };
    if (!isHeldBack(down_) && !isHeldBack(up_))
      return std::nullopt;
    const double seconds = std::min(secondsLeft - kRoundTripsToOpen * roundTrip_,
                                    kHopedGrowth * kRoundTripsToFill * roundTrip_);
    // Rates that were taken in different ways could not be compared.
    const auto bytesFor = [&](const Way &way) -> uint32_t {
      const bool isSlower = way.isSettled && evened(way) < std::max(down_.rate, up_.rate);
      return isSlower ? 0 : std::clamp<double>(evened(way) / 8 * seconds, 0, kMostBurstBytes);
    };
    ProbeRound round{bytesFor(down_), bytesFor(up_)};
    round.connections = std::min<double>(
        {prober_.streams != 0 ? prober_.streams : 1 + roundTrip_ / kSecondsOfAConnection,
         std::max(round.bytesToProber, round.bytesFromProber) / kBytesOfAConnection,
         transport::kMaxStreamConnections});
    return round.connections > 1 ? std::optional(round) : std::nullopt;
  }

  transport::Link &link_;
  Prober prober_;
  Stopwatch clock_;
  double roundTrip_ = 60;
  /// The peer's clock when an empty burst arrives, less this side's when it was sent.
  double peersLag_ = std::numeric_limits<double>::max();
  Way down_; // To the prober.
  Way up_;
};

} // namespace

plan::LinkSpeed measureLink(transport::Link &link, const Prober &prober, const Stakes &stakes) {
  const plan::LinkSpeed speed = Probe(link, prober).measure(stakes);
  sendPlain(link, kProbe, kEndOfProbe);
  sendPlain(link, kProbe, std::bit_cast<LinkSpeedBits>(speed));
  return speed;
}

plan::LinkSpeed answerProbe(transport::Link &link) {
  const Stopwatch clock;
  for (unsigned count = 0; count <= kMostPings + kMostRounds; ++count) {
    const auto round = receivePlain<ProbeRound>(link, kProbe);
    if (round.connections == kEndOfProbe.connections) {
      const auto speed = std::bit_cast<plan::LinkSpeed>(receivePlain<LinkSpeedBits>(link, kProbe));
      if (speed.isPlausible())
        return speed;
    }
    if (std::max(round.bytesToProber, round.bytesFromProber) > kMostBurstBytes ||
        round.connections > transport::kMaxStreamConnections)
      break;
    exchangeBursts(link, round.bytesToProber, round.bytesFromProber, round.connections, clock);
  }
  fail(Fault::Peer, "the peer sent a malformed probe of the link");
}

} // namespace wavegate::protocol
