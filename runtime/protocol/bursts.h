// One round of a probe, which is the same on both sides.
#pragma once

#include "runtime/protocol/probe.h"
#include "runtime/support/stopwatch.h"

namespace wavegate::protocol {

struct Arrivals {
  ProbeArrival own;
  ProbeArrival peers;
};

/// Sends `sent` zeros while it receives `received`, on the control connection or on streams of so
/// many connections. `clock` started with this side's probe.
Arrivals exchangeBursts(transport::Link &link, uint32_t sent, uint32_t received,
                        const ProbeRound &round, const Stopwatch &clock);

} // namespace wavegate::protocol
