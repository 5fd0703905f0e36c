#pragma once

#include "compiler/grid/forms.h"

#include <deque>
#include <map>

namespace wavegate::grid {

/// A grid and those of its loops, whose ranges depend on one another.
struct Family {
  Family(Unit &owner, size_t number);

  Unit &unit;
  size_t grid;
  std::vector<size_t> stores;                        ///< All that they write.
  std::map<size_t, std::deque<ClassRanges>> classes; ///< By grid.
};

/// Whether all that is known of the greatest value of a store, or of its negative, is its type.
[[nodiscard]] bool isLoose(const Store &store, bool negated);

/// Seeks bounds that grow evenly with the indices, and narrows the stores' ranges to them. Those
/// ranges must hold already.
void proveBounds(Family &family, const BoundOptions &options = {});

} // namespace wavegate::grid
