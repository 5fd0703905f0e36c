#pragma once

#include "compiler/analysis/public_values.h"
#include "compiler/ir/builder.h"

namespace wavegate::lowering {

using grid::AtLine;

/// A function under construction, and what lowering knows of the code that it is adding.
struct Body : grid::Builder {
  Body(grid::Unit &owner, const std::string &name, const grid::Region &positions,
       std::span<const std::string> indexNames)
      : Builder(owner, name, positions, indexNames), publics(unit, *function, indexBox),
        region(positions), guard(integers.constant(-1)) {}

  grid::PublicValues publics;
  /// Where the code being lowered can run, as far as affine conditions tell.
  grid::Region region;
  /// The public conditions around that code, beyond those that define the class.
  llvm::Value *guard;
  std::vector<llvm::WeakTrackingVH> callResults;
  std::vector<grid::Narrowing> narrowings;
};

} // namespace wavegate::lowering
