#pragma once

#include "runtime/plan/party.h"

#include <string>
#include <string_view>

namespace wavegate::plan {

struct LinkSpeed {
  double bitsPerSecond; ///< Each way, at once.
  double roundTripSeconds;

  [[nodiscard]] double rateFrom(Party /*sender*/) const { return bitsPerSecond; }

  /// Reads "1Gb/s,10ms" or "loopback". Fails with Fault::Usage, and says what is wrong.
  [[nodiscard]] static LinkSpeed parse(std::string_view text);
  /// As "1 Gb/s, 10 ms" or "loopback", which parse() reads.
  [[nodiscard]] std::string format() const;
  /// Whether it has from 1 kb/s to 100 Tb/s, and a round trip of at most a minute.
  [[nodiscard]] bool isPlausible() const;

  friend bool operator==(LinkSpeed, LinkSpeed) = default;
};

/// Between two parties on one machine, where only their cores limit the rate.
constexpr LinkSpeed kLoopback{400e9, 50e-6};

} // namespace wavegate::plan
