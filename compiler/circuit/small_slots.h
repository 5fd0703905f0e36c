#pragma once

#include "compiler/circuit/netlist.h"
#include "runtime/plan/goal.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace wavegate::circuit {

/// If the gates that depend on wires have few enough inputs that can occur, replaces them by the
/// circuit with the fewest ANDs, which is checked against them on all of those inputs. The search
/// may take longer the more `slots` there are. For depth, a circuit may have more ANDs in as far as
/// it has fewer levels.
void synthesiseSmallSlot(Netlist &netlist, plan::Goal goal, llvm::function_ref<double()> slots);

} // namespace wavegate::circuit
