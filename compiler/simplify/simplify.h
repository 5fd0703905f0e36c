// Rewrites of the grid IR that save gates or levels. Each rests on the ranges, so the stores must
// have been narrowed, and each keeps its result only if that does save some.
#pragma once

#include "compiler/analysis/ranges.h"

namespace wavegate::simplify {

/// Where adding a constant to all of a slot's neighbours adds it to the slot, and neighbours are
/// proved to differ by little, has the grid carry those differences in place of its values. A new
/// grid adds them up for the positions that are read. Each recurrence gets its Grid::form.
void carryDifferences(grid::Unit &unit);

/// Where a recurrence's wire shows only through comparisons with public values, and its values past
/// those are proved not to matter, stores it in fewer bits. `entry` is kept up to date.
void saturateAtThresholds(grid::Unit &unit, grid::Ranges &entry);

/// Factors common terms out of min, max and choices, drops branches that cannot win, and counts
/// wires from their least value. `entry` is kept up to date.
void applyAlgebra(grid::Unit &unit, grid::Ranges &entry);

/// Where a sum, an extreme, an AND or an OR outside the grids has terms of both parties, combines
/// those of each party first, so that it can do so alone. `entry` is kept up to date.
void regroupByParty(grid::Unit &unit, grid::Ranges &entry);

/// Where each reader of a wire adds the same constant, has the writer add it instead, if that slot
/// has levels to spare.
void addConstantsEarly(grid::Unit &unit);

/// Regroups the least or greatest of many values for depth, by when each arrives. `entry` is kept
/// up to date.
void formExtremeTrees(grid::Unit &unit, grid::Ranges &entry);

} // namespace wavegate::simplify
