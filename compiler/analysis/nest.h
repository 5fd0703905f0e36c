#pragma once

#include "compiler/analysis/forms.h"

#include <deque>
#include <map>

namespace wavegate::grid {

/// A loop nest: a grid and the grids of its loops, whose ranges depend on one another.
struct Nest {
  Nest(Unit &owner, size_t number);

  Unit &unit;
  size_t grid;
  std::vector<size_t> stores;                        ///< All that those grids write.
  std::map<size_t, std::deque<ClassRanges>> classes; ///< By grid.
};

/// Whether all that is known of the greatest value of a store, or of its negative, is its type.
[[nodiscard]] bool isLoose(const Store &store, bool negated);

/// Seeks bounds that grow evenly with the indices, and narrows the stores' ranges to them. Those
/// ranges must hold already.
void proveBounds(Nest &nest, const BoundOptions &options = {});

} // namespace wavegate::grid
