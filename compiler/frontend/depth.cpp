#include "compiler/frontend/depth.h"

namespace wavegate::frontend {
namespace {

/// The longest way down a tree, and where it leaves the function.
struct Depth {
  unsigned levels = 0;
  SourceRange range;

  void include(const Depth &other) {
    if (other.levels > levels)
      *this = other;
  }
};

Depth depthOf(const Expr &expr) {
  Depth deepest{expr.callee != nullptr ? expr.callee->depth : 0, expr.range};
  for (const Expr &operand : expr.operands)
    deepest.include(depthOf(operand));
  return {deepest.levels + 1, deepest.range};
}

Depth depthOf(const Stmt &stmt, const Function &function) {
  Depth deepest{0, stmt.range};
  for (const Expr &expr : stmt.exprs)
    deepest.include(depthOf(expr));
  for (const Stmt &inner : stmt.body)
    deepest.include(depthOf(inner, function));
  if (stmt.kind == Stmt::Kind::Grid) {
    for (const Slot &slot : function.grids[stmt.number].slots) {
      deepest.include(depthOf(slot.body, function));
      if (slot.when)
        deepest.include(depthOf(*slot.when));
    }
  }
  return {deepest.levels + 1, deepest.range};
}

} // namespace

void measureDepth(Function &function, Reporter &reporter) {
  const Depth depth = depthOf(function.body, function);
  if (depth.levels > kMaxDepth)
    reporter.reject(depth.range, messages::kTooDeep, kMaxDepth);
  function.depth = depth.levels;
}

} // namespace wavegate::frontend
