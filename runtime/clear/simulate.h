#pragma once

#include "runtime/schedule/schedule.h"
#include "runtime/support/secret.h"

#include <functional>

namespace wavegate::clear {

struct Outputs {
  SecretBits alice;
  SecretBits bob;
};

/// Runs the batches that a real run would, on plain bits. The inputs must have the lengths that
/// the schedule expects. `progress`, if given, is told the table bytes that a run would have sent.
[[nodiscard]] Outputs simulate(const schedule::Schedule &schedule, const SecretBits &alice,
                               const SecretBits &bob,
                               const std::function<void(uint64_t)> &progress = {},
                               uint64_t batchRows = 1 << 24);

} // namespace wavegate::clear
