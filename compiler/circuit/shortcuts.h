#pragma once

#include "compiler/analysis/arrivals.h"
#include "compiler/circuit/netlist.h"

#include <llvm/ADT/MapVector.h>

namespace wavegate::circuit {

/// How a sum or a comparison starts before its operands are ready, at the price of gates.
struct Shortcut {
  unsigned openings = 0;  ///< As for addUp().
  bool skipsSums = false; ///< A comparison takes the terms of its operands, as one sum.
};

/// By instruction, in their order. Blasting takes back what finds nothing to apply to.
using Shortcuts = llvm::MapVector<const llvm::Value *, Shortcut>;

/// The shortcuts that best trade a function's ANDs against its depth, as far as a greedy search
/// within a budget finds. `blast` builds the gates that are not early.
[[nodiscard]] Shortcuts findShortcuts(const llvm::Function &function,
                                      const grid::Arrivals &arrivals,
                                      llvm::function_ref<Netlist(Shortcuts &)> blast);

} // namespace wavegate::circuit
