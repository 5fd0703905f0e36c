#include "compiler/frontend/wraps.h"

#include "compiler/frontend/exact.h"
#include "compiler/frontend/operators.h"

namespace wavegate::frontend {
namespace {

/// The value of an expression that is made of constants and operators alone.
std::optional<llvm::APInt> plainValue(const Expr &expr) {
  if (expr.kind == Expr::Kind::Constant)
    return expr.value;
  if (expr.kind != Expr::Kind::Operation || expr.operands.size() != 2)
    return std::nullopt;
  const std::optional<llvm::APInt> right = plainValue(expr.operands[1]);
  const std::optional<llvm::APInt> left = right ? plainValue(expr.operands[0]) : std::nullopt;
  if (!left || std::max(left->getBitWidth(), right->getBitWidth()) > plan::kMaxScalarBits + 2)
    return std::nullopt;
  return applyExact(expr.op, *left, *right);
}

bool isMaskOf(const Expr &expr, const Type &target) {
  const std::optional<llvm::APInt> mask = plainValue(expr);
  return mask && !mask->isNegative() && mask->getBitWidth() == target.bits + 1 &&
         mask->isMask(target.bits);
}

bool staysWithin(const Expr &expr, const Type &target) {
  if (expr.kind == Expr::Kind::Constant)
    return fitsIn(expr.value, target);
  const bool isPacked = expr.kind == Expr::Kind::Pack;
  const Type &type = isPacked ? *expr.operands[0].type : *expr.type;
  if (isPacked)
    return type.bits == target.bits || (type.bits < target.bits && !type.isSigned);
  return (type.kind != Type::Kind::Exact && type.isSigned == target.isSigned &&
          type.bits <= target.bits) ||
         isMeantToWrap(expr, target);
}

} // namespace

bool isMeantToWrap(const Expr &value, const Type &target) {
  const auto stays = [&](const Expr &operand) { return staysWithin(operand, target); };
  const bool isOnlyBits = value.type->kind == Type::Kind::Boolean ||
                          (value.kind == Expr::Kind::Call && value.callee->circuit);
  if (isOnlyBits)
    return value.type->bits == target.bits;
  if (value.kind == Expr::Kind::Pack)
    return stays(value);
  if (value.kind == Expr::Kind::Choice)
    return stays(value.operands[1]) && stays(value.operands[2]);
  if (value.kind != Expr::Kind::Operation)
    return false;
  const bool picksRecord = !target.isScalar() && (value.op == Op::Min || value.op == Op::Max);
  if (!picksRecord && !isBitwise(value.op) && value.op != Op::Complement)
    return false;
  return (value.op == Op::BitAnd &&
          (isMaskOf(value.operands[1], target) || isMaskOf(value.operands[0], target))) ||
         std::ranges::all_of(value.operands, stays);
}

} // namespace wavegate::frontend
