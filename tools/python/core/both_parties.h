#pragma once

#include "tools/python/core/call.h"
#include "tools/wavegate/driver/results.h"

namespace wavegate::python {

/// Meets the other party, and takes the link through the given greeting.
using Greet = std::function<transport::Link(const std::function<void(transport::Link &)> &)>;
using Play = std::function<driver::PartyResult(plan::Party, const Greet &)>;

/// Runs both parties in this process, each on a thread. The first to fail stops the other.
[[nodiscard]] driver::Results playBoth(Call &call, double timeout, const Play &play);

} // namespace wavegate::python
