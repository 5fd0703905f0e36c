#pragma once

#include "compiler/frontend/frontend.h"
#include "runtime/values/output.h"

namespace wavegate::compiler {

/// The grids to show, and the run to show them for.
struct GridQuery {
  std::span<const std::string> names;
  std::span<const int64_t> sizes; ///< The symbolic ones.
  const SecretBits &alice;
  const SecretBits &bob;
};

/// One wire at every position of its grid.
struct GridValues {
  std::string name; ///< Such as "d.cost".
  std::vector<std::string> indices;
  std::vector<plan::Interval> bounds;
  /// In row-major order. An array or a struct is the list of its scalars.
  std::vector<values::Value> values;
};

/// As the reference interpreter computes them. Fails with Fault::Usage if a grid is large, or if a
/// name is not a grid's.
[[nodiscard]] std::vector<GridValues> computeGrids(const frontend::Program &program,
                                                   const GridQuery &query);

} // namespace wavegate::compiler
