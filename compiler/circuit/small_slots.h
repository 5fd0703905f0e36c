#pragma once

#include "compiler/circuit/netlist.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace wavegate::circuit {

/// If the gates that depend on wires have few enough inputs that can occur, replaces them by the
/// circuit with the fewest ANDs, which is checked against them on all of those inputs. The search
/// may take longer the more `slots` there are.
void synthesiseSmallSlot(Netlist &netlist, llvm::function_ref<double()> slots);

} // namespace wavegate::circuit
