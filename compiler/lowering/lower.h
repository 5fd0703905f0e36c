#pragma once

#include "compiler/frontend/frontend.h"

#include <memory>

namespace llvm {
class Function;
} // namespace llvm

namespace wavegate::grid {
struct LoopAdvice;
struct Unit;
} // namespace wavegate::grid

namespace wavegate::lowering {

/// Builds a checked program's grid IR, with a schedule for each grid. Throws SourceError for what
/// only shows once the program is unrolled, such as a secret loop bound or a read outside a grid.
[[nodiscard]] std::unique_ptr<grid::Unit> lower(const frontend::Program &program,
                                                const grid::LoopAdvice &advice,
                                                frontend::Diagnostics &diagnostics);

/// Cleans up with the few LLVM passes that cannot add AND gates.
void optimize(llvm::Function &function);
void optimize(grid::Unit &unit);

} // namespace wavegate::lowering
