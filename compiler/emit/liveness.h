#pragma once

#include "compiler/circuit/netlist.h"
#include "compiler/emit/draft.h"

#include <span>

namespace wavegate::emit {

/// Removes each write that cannot reach an output of `plan`, through any number of stages.
void removeDeadWrites(std::span<circuit::Netlist> netlists, const plan::Plan &plan);

/// Removes the writes to each store that cannot reach an output, and with them the gates, classes
/// and stages that have no other use.
void removeDeadStores(Draft &plan);

} // namespace wavegate::emit
