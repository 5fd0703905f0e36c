#pragma once

#include "runtime/plan/link_speed.h"
#include "runtime/plan/party.h"

#include <cstdint>

namespace wavegate::plan {

/// What some work asks of the link and the devices, in any protocol.
struct Cost {
  ByParty<uint64_t> bytesSent;
  uint64_t rounds = 0; ///< Round trips on the link.
  uint64_t andGates = 0;
  uint64_t gateBytes = 0; ///< The part of the bytes that the gates take, and not inputs or outputs.

  /// Adds work that runs beside this, and so takes the larger of the rounds. Fails with
  /// Fault::Input if a sum reaches 2^63.
  Cost &operator+=(const Cost &other);

  [[nodiscard]] uint64_t bytes() const { return bytesSent.alice + bytesSent.bob; }
  /// The time on the link, with nothing computed.
  [[nodiscard]] double secondsOn(LinkSpeed link) const;
};

} // namespace wavegate::plan
