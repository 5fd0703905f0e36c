#pragma once

#include "compiler/frontend/context.h"

namespace wavegate::frontend {

/// Rewrites a checked function so that nothing runs after a Block that `returns`, and no pass needs
/// to know of jumps. What follows `if (c) return;` becomes its `else`. Where several ways lead on,
/// and in a loop, a hidden Boolean variable guards what follows.
void removeReturns(Function &function, Context &context);

} // namespace wavegate::frontend
