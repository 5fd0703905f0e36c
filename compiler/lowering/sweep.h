#pragma once

#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {

[[nodiscard]] inline bool locates(frontend::Reduction reduction) {
  return reduction == frontend::Reduction::ArgMin || reduction == frontend::Reduction::ArgMax;
}

/// What joins two values under a reduction that does not locate.
[[nodiscard]] inline frontend::Op operatorOf(frontend::Reduction reduction) {
  return reduction == frontend::Reduction::Sum   ? frontend::Op::Add
         : reduction == frontend::Reduction::Min ? frontend::Op::Min
                                                 : frontend::Op::Max;
}

/// A pass over a box of a grid that boils it down to a few values.
struct Sweep {
  /// Nothing picks out the position that `offsets` gives.
  std::optional<frontend::Reduction> reduction;
  size_t grid;
  std::vector<size_t> cells; ///< Among the grid's wires. A reduction has one.
  frontend::SourceRange where;
  /// For each index of the grid: its values in the box, which is not empty, or else its one value.
  std::vector<std::optional<plan::Bounds>> spans;
  Values fixed;
  Values offsets; ///< For each span: how far along it the position lies. They are secret.
};

/// Has the entry function run the grids that do this. Returns the cells, and then for argmin and
/// argmax how far along each span the position lies.
[[nodiscard]] Values run(Lowerer &entry, const Sweep &sweep);

} // namespace wavegate::lowering
