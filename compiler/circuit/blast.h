#pragma once

#include "compiler/analysis/ranges.h"
#include "compiler/circuit/netlist.h"

namespace wavegate::circuit {

/// Turns a function into gates, computing only the bits that its ranges allow and its writes need.
/// The unit's stores must have been narrowed.
[[nodiscard]] Netlist blastEntry(const grid::Unit &unit, const llvm::Function &entry,
                                 const grid::Ranges &ranges);
[[nodiscard]] Netlist blastSlots(const grid::Unit &unit, const grid::SlotClass &slots);

} // namespace wavegate::circuit
