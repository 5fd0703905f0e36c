#include "compiler/frontend/traps.h"

#include "compiler/frontend/operators.h"

namespace wavegate::frontend {
namespace {

bool isBoolean(const Expr &expr) { return expr.type->kind == Type::Kind::Boolean; }

bool isOperation(const Expr &expr, Op op) {
  return expr.kind == Expr::Kind::Operation && expr.op == op;
}

bool isBareInfix(const Expr &expr) {
  return expr.kind == Expr::Kind::Operation && !expr.parenthesised && infixOf(expr.op).level > 0;
}

int levelInC(Op bitwise) { return bitwise == Op::BitAnd ? 2 : bitwise == Op::BitXor ? 1 : 0; }

void vetGrouping(const Expr &expr, Reporter &reporter) {
  const Expr &first = expr.operands[0];
  if (!isBareInfix(first))
    return;
  const std::string_view inner = infixOf(first.op).spelling;
  if (isBitwise(expr.op) && isBitwise(first.op) && levelInC(first.op) < levelInC(expr.op))
    reporter.unlessFairplay(expr.range, messages::kMixedBitwise, inner, infixOf(expr.op).spelling,
                            reporter.quote(first.range), reporter.quote(expr.operands[1].range));
  // Between Booleans, ~(p == q) and (~p) == q are the same.
  const bool harmless = isEquality(first.op) && std::ranges::all_of(first.operands, isBoolean);
  if (expr.op == Op::Complement && !harmless) {
    const Expr *leftmost = &first;
    while (isBareInfix(*leftmost))
      leftmost = &leftmost->operands[0];
    reporter.unlessFairplay(expr.range, messages::kLooseComplement, inner,
                            reporter.quote(first.range), reporter.quote(leftmost->range));
  }
}

/// A Boolean, also where it is joined with a 0 that stands for false.
bool isTruth(const Expr &expr) {
  if (isBoolean(expr) || isZeroConstant(expr))
    return true;
  const bool isChoice = expr.kind == Expr::Kind::Choice;
  return (isChoice || isOperation(expr, Op::BitOr) || isOperation(expr, Op::BitXor)) &&
         std::ranges::all_of(std::span(expr.operands).subspan(isChoice ? 1 : 0), isTruth) &&
         !std::ranges::all_of(std::span(expr.operands).last(2), isZeroConstant);
}

bool refuseIfBoolean(const Expr &value, Reporter &reporter) {
  const bool mayBeTrue = isTruth(value) && !isZeroConstant(value);
  const bool isBareChoice = value.kind == Expr::Kind::Choice && !value.parenthesised;
  if (mayBeTrue)
    reporter.unlessFairplay(value.range,
                            isBareChoice ? messages::kTrueInChoice : messages::kTrueIsMinusOne,
                            reporter.quote(value.range));
  return mayBeTrue;
}

bool isBareComparison(const Expr &expr) { return isBareInfix(expr) && isComparison(expr.op); }

bool isOne(const Expr &expr) {
  return expr.kind == Expr::Kind::Constant && expr.value.isStrictlyPositive() && expr.value.isOne();
}

/// Whether its form shows that the lowest bit of a value is set unless the value is zero.
bool isOneBit(const Expr &expr) {
  if (isTruth(expr) || isOne(expr) || expr.type->bits == 1)
    return true;
  const auto isLowBitMask = [](const Expr &operand) {
    return isOne(operand) || (operand.type->bits == 1 && !operand.type->isSigned);
  };
  if (expr.kind == Expr::Kind::Choice)
    return isOneBit(expr.operands[1]) && isOneBit(expr.operands[2]);
  return expr.kind == Expr::Kind::Operation && isBitwise(expr.op) &&
         (std::ranges::all_of(expr.operands, isOneBit) ||
          (expr.op == Op::BitAnd && std::ranges::any_of(expr.operands, isLowBitMask)));
}

/// `x & 1 == 0` and `0 == x & 1`, in which the comparison goes first.
bool refuseTightComparison(const Expr &expr, Reporter &reporter) {
  for (size_t side = 0; side < 2 && isBitwise(expr.op); ++side) {
    const Expr &comparison = expr.operands[side];
    const Expr &other = expr.operands[1 - side];
    if (!isBareComparison(comparison) || (isOneBit(other) && !isOne(other)))
      continue;
    const std::string_view bitwise = infixOf(expr.op).spelling;
    const std::string_view relation = infixOf(comparison.op).spelling;
    const std::string left = reporter.quote(comparison.operands[0].range);
    const std::string right = reporter.quote(comparison.operands[1].range);
    const std::string bits = reporter.quote(other.range);
    reporter.unlessFairplay(
        expr.range, messages::kTightComparison, relation, bitwise, reporter.quote(comparison.range),
        side == 0 ? fmt::format("{} {} ({} {} {})", left, relation, right, bitwise, bits)
                  : fmt::format("({} {} {}) {} {}", bits, bitwise, left, relation, right));
    return true;
  }
  return false;
}

/// `0 < x < 10` and `a == b == c`, of numbers.
bool refuseChain(const Expr &expr, Reporter &reporter) {
  const Expr &first = expr.operands[0];
  if (!isComparison(expr.op) || !isBareComparison(first) || isBoolean(expr.operands[1]))
    return false;
  // In `a < b == 1`, the 1 stands for true.
  if (isEquality(expr.op) && isOne(expr.operands[1]) && !isEquality(first.op))
    return false;
  reporter.unlessFairplay(expr.range, messages::kChainedComparison, reporter.quote(first.range),
                          reporter.quote(first.operands[1].range), infixOf(expr.op).spelling,
                          reporter.quote(expr.operands[1].range));
  return true;
}

/// Whether `&` picks bits other than the lowest for this value. `(x >> i) & (y >> i)` does not.
bool picksHighBits(const Expr &value) {
  if (isOneBit(value))
    return false;
  if (isOperation(value, Op::BitAnd))
    return !std::ranges::all_of(value.operands, [](const Expr &operand) {
      return isOneBit(operand) || isOperation(operand, Op::ShiftRight);
    });
  const bool isChoice = value.kind == Expr::Kind::Choice;
  return (isChoice || isOperation(value, Op::BitOr) || isOperation(value, Op::BitXor)) &&
         std::ranges::any_of(std::span(value.operands).subspan(isChoice ? 1 : 0), picksHighBits);
}

/// Whether Booleans among these operands act as truth values or masks, rather than as numbers.
bool keepsTruth(const Expr &expr, std::span<const Expr> operands) {
  if (expr.kind == Expr::Kind::Choice || isEquality(expr.op) || expr.op == Op::BitOr ||
      expr.op == Op::BitXor)
    return std::ranges::all_of(operands, isTruth);
  // Whoever writes -flag or abs(flag) knows that true is -1.
  return operands.size() == 1 || expr.op == Op::BitAnd || isLogical(expr.op);
}

/// A `~` of an unsigned value whose ones above that value's width reach `value`, or null.
const Expr *leakingComplement(const Expr &value) {
  if (isOperation(value, Op::Complement))
    return value.operands[0].type->isSigned ? nullptr : &value;
  if (value.kind != Expr::Kind::Operation || !isBitwise(value.op))
    return nullptr;
  const Expr *left = leakingComplement(value.operands[0]);
  const Expr *right = leakingComplement(value.operands[1]);
  if (value.op == Op::BitAnd)
    return right != nullptr ? left : nullptr;
  if (value.op == Op::BitXor && left != nullptr && right != nullptr)
    return nullptr;
  return left != nullptr ? left : right;
}

void vetHighBits(const Expr &value, int64_t bitsUsed, Reporter &reporter) {
  const Expr *complement = leakingComplement(value);
  if (complement == nullptr || bitsUsed <= complement->operands[0].type->bits)
    return;
  const Type &type = *complement->operands[0].type;
  if (type.kind == Type::Kind::Enum)
    reporter.unlessFairplay(complement->range, messages::kUnsignedComplement, type.bits);
  else
    reporter.error(complement->range, messages::kUnsignedComplement, type.bits);
}

/// Whether the low bits of the result depend on high bits of the operands.
bool readsHighBits(Op op) {
  return op != Op::Add && op != Op::Subtract && op != Op::Multiply && op != Op::Negate &&
         op != Op::Complement && op != Op::ShiftLeft && !isBitwise(op);
}

} // namespace

void vetOperands(const Expr &expr, Context &context) {
  const bool isChoice = expr.kind == Expr::Kind::Choice;
  const std::span<const Expr> operands = std::span(expr.operands).subspan(isChoice ? 1 : 0);
  if (!isChoice)
    vetGrouping(expr, context.reporter);
  if (!isChoice && refuseTightComparison(expr, context.reporter))
    return;
  if (!keepsTruth(expr, operands) && (isChoice || !refuseChain(expr, context.reporter)))
    for (const Expr &operand : operands)
      if (refuseIfBoolean(operand, context.reporter))
        break;
  if (!isChoice && readsHighBits(expr.op))
    for (const Expr &operand : operands)
      vetHighBits(operand, INT64_MAX, context.reporter);
}

void vetNumber(const Expr &value, Context &context) {
  refuseIfBoolean(value, context.reporter);
  vetCondition(value, context);
}

void vetCondition(const Expr &value, Context &context) {
  vetHighBits(value, INT64_MAX, context.reporter);
}

void vetStore(const Expr &value, const Type &target, Context &context) {
  if (target.bits > 1 && target.isScalar())
    refuseIfBoolean(value, context.reporter);
  if (target.kind == Type::Kind::Boolean && picksHighBits(value))
    context.reporter.unlessFairplay(value.range, messages::kBitsAsBoolean,
                                    context.reporter.quote(value.range));
  vetHighBits(value, target.bits, context.reporter);
  vetShapeOfStore(value, target, context);
}

} // namespace wavegate::frontend
