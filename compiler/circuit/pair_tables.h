#pragma once

#include "compiler/circuit/netlist.h"
#include "runtime/plan/plan.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace wavegate::circuit {

/// Finds functions of two small values that differ in who knows them or in the indices that they
/// need, such as the score of two letters. Where that saves gates, it rebuilds them so that most
/// gates need only one of the two. Those are later computed once for `repeats` slots.
void factorPairTables(Netlist &netlist, const plan::Plan &plan,
                      llvm::function_ref<double()> repeats);

} // namespace wavegate::circuit
