#pragma once

#include "compiler/frontend/ast.h"
#include "compiler/ir/unit.h"

namespace wavegate::lowering {

/// No more variables than this pass through a loop that stays rolled.
constexpr size_t kMaxCarriedCells = 63;

/// What the passes of a loop do to one scalar of a variable.
struct CellRole {
  enum class Kind {
    Unchanged,
    Overwritten, ///< Each pass sets it afresh, so only the last counts.
    Reduced,     ///< Each pass combines it by `op` with a term that depends on no other pass.
    Sequential,
  };

  Kind kind = Kind::Unchanged;
  frontend::Op op = frontend::Op::Add;
  bool isConditional = false; ///< Some passes may have no term.
  bool subtracts = false;
};

/// `trial` is the loop's body, which reads and writes one wire for each cell. `startsPublic` has a
/// bit for each. Gives nothing if a cell would stay public from pass to pass, as no wire can.
[[nodiscard]] std::optional<std::vector<CellRole>>
findRoles(const grid::Unit &unit, const grid::Grid &trial, uint64_t startsPublic);

} // namespace wavegate::lowering
