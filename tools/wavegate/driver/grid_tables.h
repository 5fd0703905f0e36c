#pragma once

#include "compiler/frontend/frontend.h"
#include "tools/wavegate/driver/source.h"

namespace wavegate::driver {

/// Runs the program in the reference interpreter, and lays out each wire of the grids so named.
/// Fails with Fault::Usage if there is no such grid, or if any grid is too large.
[[nodiscard]] std::vector<GridTable> tabulateGrids(const frontend::Program &program,
                                                   const GridQuery &query);

} // namespace wavegate::driver
