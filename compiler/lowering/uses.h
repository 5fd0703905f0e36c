// Which variables a piece of the syntax tree uses.
#pragma once

#include "compiler/frontend/ast.h"

#include <llvm/ADT/SetVector.h>

namespace wavegate::lowering {

/// The variable of which a place is a part.
inline uint32_t variableOf(const frontend::Expr &place) {
  return place.kind == frontend::Expr::Kind::Variable ? place.number
                                                      : variableOf(place.operands[0]);
}

inline bool mentions(const frontend::Expr &expr, uint32_t variable) {
  return expr.kind == frontend::Expr::Kind::Variable
             ? expr.number == variable
             : llvm::any_of(expr.operands,
                            [&](const auto &operand) { return mentions(operand, variable); });
}

/// Adds the variables that a statement assigns, but does not declare. A grid assigns only its own.
inline void findAssigned(const frontend::Stmt &stmt, llvm::SetVector<uint32_t> &assigned) {
  using Kind = frontend::Stmt::Kind;
  if (stmt.kind == Kind::Assign || stmt.kind == Kind::For)
    assigned.insert(variableOf(stmt.exprs[0]));
  for (const frontend::Stmt &inner : stmt.body)
    findAssigned(inner, assigned);
  for (const frontend::Stmt &inner : stmt.body)
    if (inner.kind == Kind::Declare)
      assigned.remove(inner.number);
}

} // namespace wavegate::lowering
