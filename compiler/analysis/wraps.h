// Which stores in and near grids may lose high bits of their values.
#pragma once

#include "compiler/analysis/ranges.h"

namespace wavegate::grid {

/// Turns each Concern into Always or None. It needs the code as it was lowered, in which a public
/// wire is still veiled.
void settleConcerns(Unit &unit);

/// Gives each narrowing that is of concern, and still has its value, a use that no pass removes.
void pinNarrowings(Unit &unit);

/// The narrowings of concern that the ranges from narrowStores() do not clear. Unless they were
/// pinned, those of slots whose values have been optimised away are among them.
[[nodiscard]] Wraps findWraps(Unit &unit, const Ranges &entry, bool arePinned);

/// Throws SourceError if there are any.
void refuseWraps(const Wraps &wraps, frontend::Diagnostics &diagnostics);

} // namespace wavegate::grid
