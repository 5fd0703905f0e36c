#pragma once

#include "compiler/grid/ranges.h"

namespace wavegate::grid {

/// Gives a grid the affine schedule with the fewest slices under which every read comes from an
/// earlier slice, and gives each wire its window. Reports an error if there is no such schedule.
void scheduleWavefront(Unit &unit, Grid &grid, frontend::Diagnostics &diagnostics);

/// Proves the range of every wire and capture, and narrows its store to that. The grids must have
/// schedules. Returns the ranges of the entry function.
[[nodiscard]] Ranges narrowStores(Unit &unit);

} // namespace wavegate::grid
