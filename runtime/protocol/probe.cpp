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
    constexpr double kPartOfAShortRun = 0.15;
    // TCP's first window is smaller than the first burst, whose rest then waits a round trip.
    constexpr double kPartOfAWait = 0.75;
    ping();
    // An evaluator may have a slow upload, which garbling would hardly use.
    std::optional round = ProbeRound{.bytesToProber = 128 << 10, .bytesFromProber = 32 << 10};
    for (unsigned count = 0; round && count < kMostRounds; ++count) {
      play(*round);
      if (count == 0)
        mayWaitForWindow_ =
            roundTrip_ >= kNearSeconds && 8 * down_.bytes / down_.rate >= kPartOfAWait * roundTrip_;
      const double runSeconds = down_.isSettled && up_.isSettled ? 0 : stakes(speed());
      if (runSeconds == 0)
        break;
      const double usual = roundTrip_ < kNearSeconds
                               ? std::min(kUsualSeconds, kPartOfAShortRun * runSeconds)
                               : kUsualSeconds;
      const double left = std::max(usual, kPartOfRun * runSeconds) - clock_.seconds();
      round = mayWaitForWindow_ ? roundPastSlowStart(left) : std::nullopt;
      if (!round && !(mayWaitForWindow_ && down_.isWide))
        round = longerRound(left);
    }
    return speed();
  }

private:
  /// The rate of a direction, or that of the other if it is higher by no more than the error.
  [[nodiscard]] double evened(const Way &way) const {
    const Way &faster = down_.rate > up_.rate ? down_ : up_;
    // Equal turns are no slower than one garbler, up to a factor of 2.
    const double errorOfSettled = isCipherBound(faster) ? 2 : 1.5;
    // The first bursts differ fourfold, and so do the rates that they can show.
    const double errorOfGrowing = mayWaitForWindow_ ? 8 : 4.5;
    return way.rate * (way.isSettled ? errorOfSettled : errorOfGrowing) > faster.rate ? faster.rate
                                                                                      : way.rate;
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
    return exchangeBursts(link_, round.bytesFromProber, round.bytesToProber, round, clock_);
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
    constexpr double kSteadyGrowth = 1.3;
    constexpr double kRoundTripsOfSlowStart = 8;
    if (bytes == 0)
      return;
    // Noise in the round trip must not make a short burst look fast.
    seconds = std::max(seconds, roundTrip_ / 10);
    const double rate =
        std::min(std::max(8.0 * bytes / seconds, streamRate), plan::kLoopback.slowerRate());
    // On a long link, bursts that wait for the window agree by chance, and others need not agree.
    // A first burst is too short to be trusted.
    const bool isSteady = roundTrip_ >= kNearSeconds ? way.bytes != 0 && !mayWaitForWindow_
                                                     : rate <= kSteadyGrowth * expected;
    way = {bytes, std::max(way.rate, rate), streamRate > 0};
    way.isSettled = seconds >= std::max(burstSeconds(way) / 2, roundTrip_ / 5) &&
                    (isCipherBound(way)
                         ? isSteady && (way.isWide || connectionsForCiphers() <= 1)
                         : isSteady || 8.0 * bytes / rate >= kRoundTripsOfSlowStart * roundTrip_);
  }

  [[nodiscard]] double burstSeconds(const Way &way) const {
    return isCipherBound(way) ? 0.012 : 0.024;
  }

  /// Nothing if no round that would tell more is sure to end within these seconds.
  [[nodiscard]] std::optional<ProbeRound> longerRound(double secondsLeft) const {
    const auto bytesFor = [&](const Way &way, double mostBytes) -> uint32_t {
      const double rate = mayWaitForWindow_ ? way.rate : evened(way);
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
      if (connectionsForCiphers() > 1) {
        round.connections = std::min(connectionsForCiphers(), transport::kMaxStreamConnections);
        round.nearRoundTrip = 1 + 1e6 * roundTrip_;
      }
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
    constexpr double kHopedRate = 1e9;
    constexpr double kHopedGrowth = 8;
    constexpr double kSecondsOfAConnection = 0.003;
    constexpr double kBytesOfAConnection = 2 * transport::kStripeBytes;
    const auto bytesFor = [&](const Way &way) -> uint32_t {
      // Of two bursts that both end in slow start, the longer would look faster.
      const double rate = down_.isSettled ? way.rate : std::min(way.rate, down_.rate);
      const double bitsInTime = rate * (secondsLeft - kRoundTripsToOpen * roundTrip_);
      const double bitsToFill =
          std::max(kHopedRate, kHopedGrowth * rate) * kRoundTripsToFill * roundTrip_;
      const double bytes = std::min(bitsInTime, bitsToFill) / 8;
      return way.isSettled || bytes < 3.0 * way.bytes ? 0
                                                      : std::min<double>(bytes, kMostBurstBytes);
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
  bool mayWaitForWindow_ = false;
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
    exchangeBursts(link, round.bytesToProber, round.bytesFromProber, round, clock);
  }
  fail(Fault::Peer, "the peer sent a malformed probe of the link");
}

} // namespace wavegate::protocol
