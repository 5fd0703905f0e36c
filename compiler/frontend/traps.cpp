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

void warnOfGrouping(const Expr &expr, Reporter &reporter) {
  const Expr &first = expr.operands[0];
  if (!isBareInfix(first))
    return;
  const std::string_view inner = infixOf(first.op).spelling;
  if (isBitwise(expr.op) && isBitwise(first.op) && levelInC(first.op) < levelInC(expr.op))
    reporter.warn(expr.range, messages::kMixedBitwise, inner, infixOf(expr.op).spelling,
                  reporter.quote(first.range), reporter.quote(expr.operands[1].range));
  // Between Booleans, ~(p == q) and (~p) == q are the same.
  const bool harmless = isEquality(first.op) && std::ranges::all_of(first.operands, isBoolean);
  if (expr.op == Op::Complement && !harmless) {
    const Expr *leftmost = &first;
    while (isBareInfix(*leftmost))
      leftmost = &leftmost->operands[0];
    reporter.warn(expr.range, messages::kLooseComplement, inner, reporter.quote(first.range),
                  reporter.quote(leftmost->range));
  }
}

bool warnIfBoolean(const Expr &value, Reporter &reporter) {
  const bool mayBeTrue = isBoolean(value) && !isZeroConstant(value);
  if (mayBeTrue)
    reporter.warn(value.range, messages::kTrueIsMinusOne, reporter.quote(value.range));
  return mayBeTrue;
}

/// Whether Booleans among these operands act as truth values or masks, rather than as numbers.
bool keepsTruth(const Expr &expr, std::span<const Expr> operands) {
  const auto isTruth = [](const Expr &operand) {
    return isBoolean(operand) || isZeroConstant(operand);
  };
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

void warnOfHighBits(const Expr &value, int64_t bitsUsed, Reporter &reporter) {
  const Expr *complement = leakingComplement(value);
  if (complement != nullptr && bitsUsed > complement->operands[0].type->bits)
    reporter.warn(complement->range, messages::kUnsignedComplement,
                  complement->operands[0].type->bits);
}

/// Whether the low bits of the result depend on high bits of the operands.
bool readsHighBits(Op op) {
  return op != Op::Add && op != Op::Subtract && op != Op::Multiply && op != Op::Negate &&
         op != Op::Complement && op != Op::ShiftLeft && !isBitwise(op);
}

void warnOfLetters(const Type &a, const Type &b, SourceRange range, Context &context) {
  const auto isLetter = [](const Type &type) {
    return type.kind == Type::Kind::Char || type.kind == Type::Kind::Alphabet;
  };
  // An alphabet that merely adds letters at the end keeps the codes of the others.
  const bool agree =
      a.kind == b.kind && (a.letters.starts_with(b.letters) || b.letters.starts_with(a.letters));
  if (isLetter(a) && isLetter(b) && !agree)
    context.reporter.warn(range, messages::kMixedLetters, context.format(a), context.format(b));
}

} // namespace

void warnOfOperands(const Expr &expr, Context &context) {
  const bool isChoice = expr.kind == Expr::Kind::Choice;
  const std::span<const Expr> operands = std::span(expr.operands).subspan(isChoice ? 1 : 0);
  if (!isChoice)
    warnOfGrouping(expr, context.reporter);
  if (!keepsTruth(expr, operands))
    for (const Expr &operand : operands)
      if (warnIfBoolean(operand, context.reporter))
        break;
  if (!isChoice && readsHighBits(expr.op))
    for (const Expr &operand : operands)
      warnOfHighBits(operand, INT64_MAX, context.reporter);
  if (isChoice || isComparison(expr.op))
    warnOfLetters(*operands[0].type, *operands[1].type, expr.range, context);
}

void warnOfNumber(const Expr &value, Context &context) {
  warnIfBoolean(value, context.reporter);
  warnOfCondition(value, context);
}

void warnOfCondition(const Expr &value, Context &context) {
  warnOfHighBits(value, INT64_MAX, context.reporter);
}

void warnOfStore(const Expr &value, const Type &target, Context &context) {
  if (target.bits > 1 && target.isScalar())
    warnIfBoolean(value, context.reporter);
  warnOfHighBits(value, target.bits, context.reporter);
  warnOfLetters(*value.type, target, value.range, context);
}

} // namespace wavegate::frontend
