#include "compiler/frontend/outline.h"

#include "compiler/frontend/constants.h"
#include "compiler/frontend/exact.h"
#include "compiler/frontend/operators.h"

namespace wavegate::frontend {
namespace {

std::optional<plan::Affine> ifSmall(const llvm::APInt &number) {
  return number.isSignedIntN(64) ? std::optional(plan::Affine(number.getSExtValue()))
                                 : std::nullopt;
}

std::optional<plan::Affine> outlineOperation(const Expr &expr, const Scope &scope) {
  const std::optional<plan::Affine> a = outlineValue(expr.operands.front(), scope);
  const std::optional<plan::Affine> b =
      expr.operands.size() > 1 ? outlineValue(expr.operands[1], scope) : a;
  if (!a || !b)
    return std::nullopt;
  // Bitwise operations are left out, since a typed constant may wrap their results.
  const bool divides = isDivision(expr.op) || expr.op == Op::ShiftRight;
  if ((divides || expr.op == Op::ShiftLeft) && a->isConstant() && b->isConstant())
    return ifSmall(applyExact(expr.op, exactOf(a->constant()), exactOf(b->constant())));
  try {
    return applyAffine(expr.op, *a, *b);
  } catch (const Error &) {
    return std::nullopt;
  }
}

} // namespace

std::optional<plan::Affine> outlineValue(const Expr &expr, const Scope &scope) {
  switch (expr.kind) {
  case Expr::Kind::Constant:
    return ifSmall(expr.value);
  case Expr::Kind::Size:
    return expr.size;
  case Expr::Kind::Operation:
    return outlineOperation(expr, scope);
  case Expr::Kind::Name: {
    const Value *value = scope.find(expr.name);
    return value != nullptr && value->expr.type != nullptr ? outlineValue(value->expr, scope)
                                                           : std::nullopt;
  }
  default:
    return std::nullopt;
  }
}

} // namespace wavegate::frontend
