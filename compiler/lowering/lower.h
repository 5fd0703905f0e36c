#pragma once

#include "compiler/analysis/analysis.h"
#include "compiler/frontend/frontend.h"

#include <memory>

namespace wavegate::lowering {

/// Asks for a program that is only analysed. It is the same up to its first wrap, but its suspect
/// stores clamp their values and the others of concern keep them, so no wrap blurs the ranges.
struct Probe {
  const grid::Wraps &suspects;
  /// Whether a loop that clamps what it reduces runs in order, or side by side with no clamp.
  bool ordersLoops = false;
  bool unrollsNests = false; ///< Each pass then has ranges of its own.
};

/// Builds a checked program's grid IR, with a schedule for each grid. Throws SourceError for what
/// only shows once the program is unrolled, such as a secret loop bound or a read outside a grid.
[[nodiscard]] std::unique_ptr<grid::Unit> lower(const frontend::Program &program,
                                                const grid::LoopAdvice &advice,
                                                frontend::Diagnostics &diagnostics,
                                                const Probe *probe = nullptr);

} // namespace wavegate::lowering
