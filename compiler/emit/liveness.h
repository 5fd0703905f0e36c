#pragma once

#include "compiler/circuit/netlist.h"
#include "runtime/plan/plan.h"

#include <span>

namespace wavegate::emit {

/// Removes each write that cannot reach an output of `plan`, through any number of stages.
void removeDeadWrites(std::span<circuit::Netlist> netlists, const plan::Plan &plan);

} // namespace wavegate::emit
