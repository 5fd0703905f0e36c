#pragma once

#include "compiler/circuit/netlist.h"

#include <span>

namespace wavegate::emit {

/// Removes each write that cannot reach one of `resultStores`, through any number of stages.
void removeDeadWrites(std::span<circuit::Netlist> netlists, plan::Interval resultStores);

} // namespace wavegate::emit
