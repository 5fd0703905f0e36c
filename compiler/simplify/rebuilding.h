#pragma once

#include "compiler/simplify/routes.h"

namespace wavegate::simplify {

/// Positions of one class whose levels are needed as values. Each is that of an earlier position
/// plus links, so the sums run along a line from a border to each position that is read.
struct Stretch {
  size_t slots;
  grid::Region region;
  size_t from; ///< The place of the earlier position.
  /// From its main level, to the levels that are written; there is none for the others.
  Routes routes;
};

/// The fewest positions, of those tried, that give what the rest of the program reads of the grid.
/// Throws KeepsValues if a class has no route back.
[[nodiscard]] std::vector<Stretch> planRebuilding(const grid::Unit &unit, size_t grid,
                                                  const Window &window, const Links &links);

} // namespace wavegate::simplify
