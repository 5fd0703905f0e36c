// A decimal is a whole number of units, so its operations become those of integers.

#include "compiler/frontend/checker.h"
#include "compiler/frontend/constants.h"
#include "compiler/frontend/exact.h"
#include "compiler/frontend/operators.h"
#include "compiler/frontend/traps.h"

namespace wavegate::frontend {
namespace {

bool isDecimal(const Expr &expr) { return expr.type->form == Type::Form::Decimal; }

bool isQuotient(const Expr &expr) {
  return expr.kind == Expr::Kind::Operation && expr.op == Op::Divide;
}

int64_t signedBitsOf(const Type &type) { return type.bits + !type.isSigned; }

/// Enough for any value of a checked integer, with its sign. Ranges later drop what is too much.
int64_t signedBitsOf(const Expr &expr) {
  constexpr int64_t kIndexBits = 64;
  if (expr.kind == Expr::Kind::Constant)
    return expr.value.getBitWidth();
  if (expr.type->kind != Type::Kind::Exact)
    return signedBitsOf(*expr.type);
  if (expr.kind == Expr::Kind::Call)
    return signedBitsOf(*expr.callee->variables[Function::kResult].type);
  if (expr.kind == Expr::Kind::Pack || expr.kind == Expr::Kind::Reduce)
    return signedBitsOf(*expr.operands[0].type) + (expr.kind == Expr::Kind::Pack ? 0 : kIndexBits);
  if (expr.operands.empty())
    return kIndexBits;
  int64_t widest = 0;
  int64_t total = 0;
  for (const Expr &operand : expr.operands) {
    const int64_t bits = signedBitsOf(operand);
    widest = std::max(widest, bits);
    total += bits;
  }
  if (expr.kind == Expr::Kind::Choice)
    return widest;
  if (const Expr &amount = expr.operands.back(); expr.op == Op::ShiftLeft)
    return widest + (amount.kind == Expr::Kind::Constant
                         ? amount.value.getLimitedValue(kMaxShift)
                         : int64_t{1} << std::min<int64_t>(signedBitsOf(amount) - 1, 20));
  return expr.op == Op::Multiply ? total : widest + 1;
}

} // namespace

std::optional<uint32_t> Checker::alignDecimals(Expr &expr) {
  const bool isChoice = expr.kind == Expr::Kind::Choice;
  const std::span<Expr> operands = std::span(expr.operands).subspan(isChoice ? 1 : 0);
  const auto decimal = std::ranges::find_if(operands, isDecimal);
  if (decimal == operands.end())
    return std::nullopt;
  const Op op = isChoice ? Op::Min : expr.op;
  if (op == Op::Divide)
    reporter_.reject(expr.range, messages::kDecimalQuotient, reporter_.quote(expr.range));
  // The library turns an order round with `~`.
  if (isLogical(op) || isBitwise(op) || op == Op::ShiftLeft || op == Op::ShiftRight ||
      (op == Op::Complement && !function_.isStandard))
    requireWhole(*decimal);
  uint32_t places = 0;
  for (const Expr &operand : operands)
    places =
        op == Op::Multiply ? places + operand.type->places : std::max(places, operand.type->places);
  if (places > plan::kMaxPlaces)
    reporter_.reject(expr.range, messages::kBadPlaces, places, plan::kMaxPlaces);
  for (Expr &operand : operands) {
    refuseWholeQuotient(operand);
    scaleUnits(operand, op == Op::Multiply ? 0 : places - operand.type->places);
  }
  return places;
}

void Checker::toUnits(Expr &expr, const Type &target) {
  if (target.hasFraction())
    refuseWholeQuotient(expr);
  const uint32_t places = expr.type->places;
  if (!expr.type->isFloat() && places <= target.places)
    return scaleUnits(expr, target.places - places);
  if (!expr.type->isFloat() && expr.kind == Expr::Kind::Constant) {
    const llvm::APInt excess = powerOfTen(places - target.places);
    if (applyExact(Op::Remainder, expr.value, excess).isZero()) {
      expr.value = applyExact(Op::Divide, expr.value, excess);
      expr.type = types_.exact();
      return;
    }
  }
  reporter_.reject(expr.range, messages::kLosesPlaces, reporter_.quote(expr.range),
                   context_.format(target), target.places);
}

void Checker::scaleUnits(Expr &expr, uint32_t exponent) {
  if (!expr.type->isScalar())
    reporter_.reject(expr.range, messages::kMixedNumbers, context_.format(*expr.type), "decimal");
  vetNumber(expr, context_);
  if (isDecimal(expr))
    expr.type = expr.type->layout;
  if (exponent == 0)
    return;
  const llvm::APInt factor = powerOfTen(exponent);
  if (expr.kind == Expr::Kind::Constant) {
    expr.value = applyExact(Op::Multiply, expr.value, factor);
    expr.type = types_.exact();
    return;
  }
  wrap(expr, Expr::Kind::Operation, types_.exact());
  expr.op = Op::Multiply;
  expr.parenthesised = true;
  expr.operands.push_back({.range = expr.range, .type = types_.exact(), .value = factor});
}

void Checker::giveWidth(Expr &expr) {
  const int64_t bits = signedBitsOf(expr);
  if (bits >= plan::kMaxScalarBits)
    reporter_.reject(expr.range, messages::kTooWideToConvert, plan::kMaxScalarBits - 1);
  if (const Type *type = types_.integer(bits, true); type != expr.type->layout)
    wrap(expr, Expr::Kind::Convert, type);
}

uint32_t Checker::placesOf(Expr places) {
  checkNumber(places);
  const llvm::APInt count = Folder(context_, "a number of places").fixed(places);
  if (count.isNegative() || count.ugt(plan::kMaxPlaces))
    reporter_.reject(places.range, messages::kBadPlaces, formatExact(count), plan::kMaxPlaces);
  return count.getZExtValue();
}

void Checker::requireWhole(const Expr &expr) {
  if (expr.type->hasFraction())
    reporter_.reject(expr.range, messages::kNotWhole, reporter_.quote(expr.range),
                     context_.format(*expr.type));
}

void Checker::refuseWholeQuotient(const Expr &expr) {
  if (isQuotient(expr))
    reporter_.reject(expr.range, messages::kWholeQuotient, reporter_.quote(expr.range));
  const bool passesFractions =
      expr.kind == Expr::Kind::Operation && !expr.type->hasFraction() &&
      (expr.op == Op::Add || expr.op == Op::Subtract || expr.op == Op::Multiply ||
       expr.op == Op::Negate || expr.op == Op::Abs || expr.op == Op::Min || expr.op == Op::Max);
  const bool isChoice = expr.kind == Expr::Kind::Choice && !expr.type->hasFraction();
  if (passesFractions || isChoice)
    for (const Expr &operand : std::span(expr.operands).subspan(isChoice ? 1 : 0))
      refuseWholeQuotient(operand);
}

void Checker::checkRounding(Expr &call, uint32_t mode) {
  if (call.operands.empty() || call.operands.size() > 2)
    reporter_.reject(call.range, messages::kArgumentCount, call.name,
                     "a number, and perhaps its places", call.operands.size());
  const uint32_t places = call.operands.size() == 2 ? placesOf(call.operands[1]) : 0;
  Expr number = std::move(call.operands[0]);
  const bool divides = isQuotient(number);
  std::vector<Expr> parts;
  if (divides)
    parts = std::move(number.operands);
  else
    parts.push_back(std::move(number));
  checkPeers(parts, nullptr);
  for (const Expr &part : parts)
    refuseWholeQuotient(part);
  if (const Type *type = alignFloats(parts)) {
    if (divides)
      callLibrary(call, "floatDivide", {type->bits}, std::move(parts), type);
    else
      call = std::move(parts[0]);
    roundFloat(call, places, mode);
  } else {
    if (!divides)
      parts.push_back({.range = call.range, .type = types_.exact(), .value = exactOf(1)});
    const int64_t exponent = int64_t{places} + parts[1].type->places - parts[0].type->places;
    scaleUnits(parts[0], std::max<int64_t>(exponent, 0));
    scaleUnits(parts[1], std::max<int64_t>(-exponent, 0));
    giveWidth(parts[0]);
    giveWidth(parts[1]);
    const std::vector widths = {parts[0].type->bits, parts[1].type->bits};
    parts.push_back(unsignedConstant(exactOf(mode), 2, call.range));
    callLibrary(call, "roundedQuotient", widths, std::move(parts));
  }
  if (places > 0)
    call.type = types_.formed(*call.type, Type::Form::Decimal, places);
}

} // namespace wavegate::frontend
