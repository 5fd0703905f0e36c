#pragma once

#include "compiler/lowering/equations.h"

namespace wavegate::lowering {

/// Equations that become one grid, or for folds one chain of grids.
struct EquationGroup {
  enum class Kind { Map, Fold, Recurrence };

  Kind kind;
  std::vector<Equation *> equations;
  /// Its terms come from a grid with the same indices, which need not be kept if they follow it.
  bool followsGrid = false;
  bool followsRecurrence = false;
};

struct GroupedEquations {
  std::vector<EquationGroup> groups; ///< Each needs only earlier ones.
  /// For each result, how many stores and inputs a reader of it looks at.
  std::vector<size_t> resultReads;
  /// A loop whose grid would hold nothing but public values, and so make them secret.
  const LoopBody *publicLoop = nullptr;
};

/// Settles which of the equations that the results need are stored, and sorts those into groups.
[[nodiscard]] GroupedEquations groupEquations(std::span<Equation *const> results);

} // namespace wavegate::lowering
