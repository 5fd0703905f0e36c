#pragma once

#include "compiler/frontend/frontend.h"

#include <memory>

namespace wavegate::grid {
struct Unit;
}

namespace wavegate::lowering {

/// Builds a checked program's grid IR, with a schedule for each grid. Throws SourceError for what
/// only shows once the program is unrolled, such as a secret loop bound or a read outside a grid.
[[nodiscard]] std::unique_ptr<grid::Unit> lower(const frontend::Program &program,
                                                frontend::Diagnostics &diagnostics);

/// Cleans up every function with the few LLVM passes that cannot add AND gates.
void optimize(grid::Unit &unit);

} // namespace wavegate::lowering
