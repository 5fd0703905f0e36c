// Code under `if (i % 4 == 0)` would be paid for in every pass of a rolled loop, since no class has
// a stride. So such a loop takes a whole period in each pass, in which each test is a constant.
#pragma once

#include "compiler/lowering/equations.h"

namespace wavegate::lowering {

/// Runs one side of a branch that has a public guard, and notes in the body whether that repeats.
void watchGuard(LoopBody &body, Value *guard, Lowerer::Code side);

/// How many passes of a loop that has just been traced should be one. That is mostly 1.
[[nodiscard]] int64_t periodOf(LoopBody &body);

/// Hands `trace` the same loop with `period` passes in each, and the region of those.
void withPeriod(Lowerer &outside, const Loop &loop, const grid::Region &passes, int64_t period,
                llvm::function_ref<void(const Loop &, const grid::Region &)> trace);

} // namespace wavegate::lowering
