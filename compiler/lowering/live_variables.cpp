#include "compiler/lowering/live_variables.h"

namespace wavegate::lowering {
namespace {

using frontend::Expr;
using frontend::Stmt;

void addReads(const Expr &expr, llvm::BitVector &live) {
  if (expr.kind == Expr::Kind::Variable)
    live.set(expr.number);
  for (const Expr &operand : expr.operands)
    addReads(operand, live);
}

/// An assignment to a part keeps the rest, but reads only its subscripts.
void passBackOverStore(const Expr &place, llvm::BitVector &live) {
  if (place.kind == Expr::Kind::Variable)
    live.reset(place.number);
  for (const Expr *part = &place; !part->operands.empty(); part = &part->operands[0])
    if (part->kind == Expr::Kind::Element)
      addReads(part->operands[1], live);
}

} // namespace

LiveVariables::LiveVariables(const frontend::Function &function) : function_(function) {
  llvm::BitVector live(function.variables.size());
  live.set(frontend::Function::kResult);
  passBack(function.body, live, true);
}

void LiveVariables::passBack(const Stmt &stmt, llvm::BitVector &live, bool records) {
  switch (stmt.kind) {
  case Stmt::Kind::Declare:
    live.reset(stmt.number);
    break;
  case Stmt::Kind::Assign:
    passBackOverStore(stmt.exprs[0], live);
    return addReads(stmt.exprs[1], live);
  case Stmt::Kind::If: {
    llvm::BitVector otherwise = live;
    passBack(stmt.body[0], live, records);
    if (stmt.body.size() > 1)
      passBack(stmt.body[1], otherwise, records);
    live |= otherwise;
    break;
  }
  case Stmt::Kind::For: {
    llvm::BitVector between(live.size());
    passBack(stmt.body[0], between, false);
    passBackOverStore(stmt.exprs[0], between);
    between |= live;
    if (records) {
      loops_[&stmt] = {between, live};
      passBack(stmt.body[0], live = between, true);
    }
    live = between;
    addReads(stmt.exprs[1], live);
    return addReads(stmt.exprs[2], live);
  }
  case Stmt::Kind::Grid: {
    const frontend::Grid &grid = function_.grids[stmt.number];
    for (const frontend::Slot &slot : grid.slots) {
      llvm::BitVector inSlot(live.size());
      for (const uint32_t wire : grid.wires)
        inSlot.set(wire);
      passBack(slot.body, inSlot, records);
      live |= inSlot;
      if (slot.when)
        addReads(*slot.when, live);
    }
    break;
  }
  default:
    for (const Stmt &inner : llvm::reverse(stmt.body))
      passBack(inner, live, records);
  }
  for (const Expr &expr : stmt.exprs)
    addReads(expr, live);
}

} // namespace wavegate::lowering
