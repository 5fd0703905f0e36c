#pragma once

#include "runtime/plan/party.h"

#include <cstdint>

namespace wavegate::plan {

/// What some work asks of the link and the devices, in any protocol.
struct Cost {
  ByParty<uint64_t> bytesSent;
  uint64_t rounds = 0; ///< Round trips on the link.
  uint64_t andGates = 0;

  /// Adds work that runs beside this, and so takes the larger of the rounds. Fails with
  /// Fault::Input if a sum reaches 2^63.
  Cost &operator+=(const Cost &other);

  [[nodiscard]] uint64_t bytes() const { return bytesSent.alice + bytesSent.bob; }
  /// The time on a link that carries `bitsPerSecond` each way at once.
  [[nodiscard]] double secondsOn(double bitsPerSecond, double roundTripSeconds) const;
};

} // namespace wavegate::plan
