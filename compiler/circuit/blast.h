#pragma once

#include "compiler/analysis/ranges.h"
#include "compiler/circuit/shortcuts.h"

namespace wavegate::circuit {

/// Turns a function into gates, computing only the bits that its ranges allow and its writes need.
/// The unit's stores must have been narrowed.
[[nodiscard]] Netlist blastEntry(const grid::Unit &unit, const llvm::Function &entry,
                                 const grid::Ranges &ranges);
[[nodiscard]] Netlist blastSlots(const grid::Unit &unit, const grid::SlotClass &slots);

/// As those two, for a shallow plan.
[[nodiscard]] Netlist blastEntryForDepth(const grid::Unit &unit, const grid::Ranges &ranges);
/// `top` is the grid whose wavefront runs the class. `shortcuts` are sought if there are none yet,
/// and then serve the other classes with the same code.
[[nodiscard]] Netlist blastSlotsForDepth(const grid::Unit &unit, const grid::Grid &top,
                                         const grid::SlotClass &slots,
                                         std::optional<Shortcuts> &shortcuts);

} // namespace wavegate::circuit
