// Linux grants memory that it does not have, and later kills a process for it. The peer chooses
// sizes, so what follows from them is checked first. Each check fails with Fault::Machine.
#pragma once

#include "runtime/plan/plan.h"
#include "runtime/schedule/schedule.h"

namespace wavegate::driver {

/// `what` names those that need the bytes, such as "the padded records".
void requireMemory(double bytes, std::string_view what);

/// What one party's host holds for a run's inputs, its outputs, and the work that a party does
/// alone.
[[nodiscard]] double bytesBesideLabels(const plan::Plan &plan, const schedule::Schedule &schedule);

/// Watches work whose need is not known beforehand.
class MemoryWatch {
public:
  /// Fails once little is left of what was spare at the first call.
  void check();

private:
  std::optional<uint64_t> reserve_;
};

} // namespace wavegate::driver
