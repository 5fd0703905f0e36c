#pragma once

#include "compiler/ir/unit.h"

namespace wavegate::grid {

/// Runs the few LLVM passes that cannot add AND gates.
void cleanUp(llvm::Function &function);
void cleanUp(Unit &unit);
void removeDeadCode(llvm::Function &function);
void removeDeadCode(Unit &unit);

} // namespace wavegate::grid
