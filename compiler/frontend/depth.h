#pragma once

#include "compiler/frontend/reporter.h"

namespace wavegate::frontend {

/// Sets Function::depth of a checked function, and rejects one over kMaxDepth.
void measureDepth(Function &function, Reporter &reporter);

} // namespace wavegate::frontend
