#pragma once

// How messages show the condition of a checked `require`.

#include "compiler/frontend/reporter.h"

namespace wavegate::frontend {

/// With the values of its constants and fixed sizes: "N >= K (K=50)".
[[nodiscard]] std::string describeRequirement(const Stmt &requirement);

Diagnostics &reportUnmet(const Stmt &requirement, Reporter &reporter);

} // namespace wavegate::frontend
