#pragma once

#include "runtime/protocol/run.h"

namespace wavegate::bench {

struct GateTimes {
  uint64_t andGates = 0;
  double garbleSeconds = 0;
  double evaluateSeconds = 0;
};

/// Garbles and evaluates a schedule on random inputs, a batch at a time with no link between, and
/// times only the engines. A GPU keeps the tables in its own memory. Of `rounds` rounds, each with
/// fresh keys, each time is the median. Fails with Fault::Machine unless every output label is that
/// of the value computed in the clear.
[[nodiscard]] GateTimes timeGates(const schedule::Schedule &schedule,
                                  const protocol::EngineFactory &makeEngine, unsigned rounds);

} // namespace wavegate::bench
