#pragma once

#include "compiler/circuit/netlist.h"
#include "compiler/emit/draft.h"

namespace wavegate::emit {

/// Cuts a netlist where grids run, into one class for each phase that writes something; the
/// others are empty. A gate belongs to the first phase that needs it, and reaches later ones
/// through a store over `domain` that is added to `plan`, as the circuits are. Names and regions
/// are left open.
[[nodiscard]] std::vector<std::optional<plan::SlotClass>>
extractPhases(circuit::Netlist &netlist, size_t phases, const std::vector<plan::Bounds> &domain,
              Draft &plan);

/// The number of an equal circuit in `plan`, after adding it if need be.
size_t addCircuit(Draft &plan, plan::Circuit circuit, std::vector<uint32_t> lines);

} // namespace wavegate::emit
