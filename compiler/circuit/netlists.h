// The gates of a whole program, before they are cut into stages.
#pragma once

#include "compiler/analysis/ranges.h"
#include "compiler/circuit/netlist.h"
#include "runtime/plan/goal.h"

namespace wavegate::circuit {

struct Netlists {
  std::vector<Netlist> all;                          ///< The entry function's comes first.
  std::map<const grid::SlotClass *, size_t> ofClass; ///< Numbers in `all`.
};

/// Bit-blasts the entry function, and each class of the grids that run.
[[nodiscard]] Netlists blast(const grid::Unit &unit, const grid::Ranges &entry, plan::Goal goal);

/// Runs factorPairTables() on each netlist.
void factorPairTables(Netlists &netlists, const grid::Unit &unit, const plan::Plan &plan);

/// Runs synthesiseSmallSlot() on each class that has no rolled loop.
void synthesiseSmallSlots(Netlists &netlists, const grid::Unit &unit, plan::Goal goal);

/// For each netlist, its live ANDs and the stores that it writes.
[[nodiscard]] std::string print(const Netlists &netlists, const grid::Unit &unit);

} // namespace wavegate::circuit
