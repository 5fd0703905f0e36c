#pragma once

#include "compiler/lowering/lower.h"

namespace wavegate::lowering {

/// Throws SourceError unless every store of concern in `unit` is shown to keep its value. `entry`
/// is what narrowStores() gave. The plan does not depend on this.
void refuseWraps(const frontend::Program &program, grid::Unit &unit, const grid::Ranges &entry,
                 frontend::Diagnostics &diagnostics);

} // namespace wavegate::lowering
