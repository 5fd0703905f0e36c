// Measures the link with messages of our own, since a relay or a tunnel hides it from TCP. One
// side, the prober, asks for bursts of zeros in both directions, and each side times their arrival.
#pragma once

#include "runtime/plan/link_speed.h"
#include "runtime/transport/link.h"

namespace wavegate::protocol {

/// What is at stake in knowing more, given a link whose rates may be higher but are not lower: the
/// seconds of the run there, or zero if any higher rates would lead to the same choice.
using Stakes = std::function<double(plan::LinkSpeed atLeast)>;

/// Where one connection cannot fill the link, the prober tries as many as would carry tables.
struct Prober {
  plan::Party party = plan::Party::Bob;
  unsigned cores = 1;   ///< Of the smaller machine.
  unsigned streams = 0; ///< The user's wish for data connections, or 0.
};

/// Measures both directions, and tells the peer the result. Two rates that differ by no more than
/// the probe's error are given as one.
[[nodiscard]] plan::LinkSpeed measureLink(transport::Link &link, const Prober &prober,
                                          const Stakes &stakes);

/// The other side's part. It returns the same result.
[[nodiscard]] plan::LinkSpeed answerProbe(transport::Link &link);

/// The prober's request for a burst each way, at once. With no bytes it times a round trip.
struct ProbeRound {
  uint32_t bytesToProber = 0;
  uint32_t bytesFromProber = 0;
  uint32_t connections = 0; ///< Of a stream each way; zero for the control connection.
  /// If not 0, this round trip in microseconds is a near one. Each connection then first carries a
  /// stripe, and the burst waits for the receiver's word, so that no buffer can flatter its rate.
  uint32_t nearRoundTrip = 0;
};
constexpr ProbeRound kEndOfProbe{.connections = UINT32_MAX};

/// What each side tells the other at the end of a round.
struct ProbeArrival {
  uint64_t microseconds = 0; ///< From the start of its probe to the burst's last byte.
  uint64_t bitsPerSecond =
      0; ///< Of a stream, while it arrived fastest, or since the receiver's word.
};

} // namespace wavegate::protocol
