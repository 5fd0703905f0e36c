#pragma once

#include "runtime/plan/party.h"

#include <algorithm>
#include <string>
#include <string_view>

namespace wavegate::plan {

struct LinkSpeed {
  constexpr LinkSpeed() = default;
  constexpr LinkSpeed(double fromAlice, double fromBob, double roundTrip)
      : bitsPerSecond{fromAlice, fromBob}, roundTripSeconds(roundTrip) {}
  constexpr LinkSpeed(double eachWay, double roundTrip) : LinkSpeed(eachWay, eachWay, roundTrip) {}

  ByParty<double> bitsPerSecond; ///< By sender. Both directions carry theirs at once.
  double roundTripSeconds = 0;

  [[nodiscard]] double rateFrom(Party sender) const { return bitsPerSecond[sender]; }
  [[nodiscard]] double slowerRate() const {
    return std::min(bitsPerSecond.alice, bitsPerSecond.bob);
  }
  /// The same round trip, at the rate of loopback.
  [[nodiscard]] LinkSpeed withoutLimit() const;

  /// Reads "1Gb/s,10ms", "from-alice=1Gb/s,from-bob=50Mb/s,10ms" or "loopback". Fails with
  /// Fault::Usage, and says what is wrong.
  [[nodiscard]] static LinkSpeed parse(std::string_view text);
  /// As parse() reads it, with spaces: "1 Gb/s, 10 ms".
  [[nodiscard]] std::string format() const;
  /// Whether it has from 1 kb/s to 100 Tb/s each way, and a round trip of at most a minute.
  [[nodiscard]] bool isPlausible() const;

  friend bool operator==(LinkSpeed a, LinkSpeed b) {
    return a.bitsPerSecond.alice == b.bitsPerSecond.alice &&
           a.bitsPerSecond.bob == b.bitsPerSecond.bob && a.roundTripSeconds == b.roundTripSeconds;
  }
};

/// Between two parties on one machine, where only their cores limit the rate.
constexpr LinkSpeed kLoopback{400e9, 50e-6};

} // namespace wavegate::plan
