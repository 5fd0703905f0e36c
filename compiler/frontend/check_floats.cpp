// The operations of floats are calls of std/float.sfdl, which works on their bits.

#include "compiler/frontend/checker.h"
#include "compiler/frontend/constants.h"
#include "compiler/frontend/exact.h"
#include "compiler/frontend/operators.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>

namespace wavegate::frontend {
namespace {

/// Null for an operator that floats lack.
const char *floatFunctionOf(Op op) {
  static const std::map<Op, const char *> kNames{
      {Op::Negate, "floatNegate"},     {Op::Abs, "floatAbs"},
      {Op::Add, "floatAdd"},           {Op::Subtract, "floatSubtract"},
      {Op::Multiply, "floatMultiply"}, {Op::Divide, "floatDivide"},
      {Op::Less, "floatLess"},         {Op::LessEqual, "floatLessEqual"},
      {Op::Greater, "floatLess"},      {Op::GreaterEqual, "floatLessEqual"},
      {Op::Equal, "floatEqual"},       {Op::NotEqual, "floatEqual"},
      {Op::Min, "floatMin"},           {Op::Max, "floatMax"}};
  const auto found = kNames.find(op);
  return found == kNames.end() ? nullptr : found->second;
}

bool isMadeOfConstants(const Expr &expr) {
  return expr.kind == Expr::Kind::Constant ||
         (expr.kind == Expr::Kind::Operation &&
          std::ranges::all_of(expr.operands, isMadeOfConstants));
}

/// The bits of the float that is nearest to so many units, unless that is infinite or wrongly zero.
std::optional<llvm::APInt> nearestFloat(const llvm::APInt &units, uint32_t places, int64_t bits,
                                        bool isNegated) {
  llvm::APFloat number(bits == 32 ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEdouble(),
                       fmt::format("{}e-{}", llvm::toString(units, 10, true), places));
  if (number.isInfinity() || number.isZero() != units.isZero())
    return std::nullopt;
  if (isNegated && units.isZero())
    number.changeSign();
  const llvm::APInt pattern = number.bitcastToAPInt().zext(bits + 1);
  return pattern.trunc(pattern.getSignificantBits());
}

template <typename... Exprs>
std::vector<Expr> listOf(Exprs... exprs) {
  return makeExpr(Expr::Kind::List, {}, std::move(exprs)...).operands;
}

} // namespace

const Type *Checker::alignFloats(std::span<Expr> operands) {
  const Type *widest = nullptr;
  for (const Expr &operand : operands)
    if (operand.type->isFloat() && (widest == nullptr || operand.type->bits > widest->bits))
      widest = operand.type;
  if (widest != nullptr)
    for (Expr &operand : operands)
      toFloat(operand, *widest);
  return widest;
}

void Checker::checkFloatOperation(Expr &expr, const Type &type) {
  // The library turns an order round with `~`.
  const Op op = expr.op == Op::Complement && function_.isStandard ? Op::Negate : expr.op;
  const char *name = floatFunctionOf(op);
  if (name == nullptr)
    requireWhole(expr.operands[0]);
  std::vector<Expr> operands = std::move(expr.operands);
  if (op == Op::Greater || op == Op::GreaterEqual)
    std::ranges::reverse(operands);
  for (; operands.size() > 2; operands.pop_back()) {
    Expr &before = operands.rbegin()[1];
    callLibrary(before, name, {type.bits}, listOf(before, std::move(operands.back())), &type);
  }
  callLibrary(expr, name, {type.bits}, std::move(operands), isComparison(op) ? nullptr : &type);
  if (op == Op::NotEqual) {
    wrap(expr, Expr::Kind::Operation, types_.boolean());
    expr.op = Op::Not;
  }
}

bool Checker::checkFloatCall(Expr &call) {
  const std::string name = call.name;
  const bool converts = name == "Float32" || name == "Float64";
  if (!converts && name != "sqrt" && name != "exp" && name != "log" && name != "logistic")
    return false;
  if (call.operands.size() != 1)
    reporter_.reject(call.range, messages::kArgumentCount, name, "1 argument",
                     call.operands.size());
  Expr operand = std::move(call.operands[0]);
  check(operand);
  if (converts) {
    toFloat(operand, *predefinedType({name, call.range}));
    operand.range = call.range;
    call = std::move(operand);
    return true;
  }
  const Type *type = operand.type;
  if (!type->isFloat())
    reporter_.reject(call.range, messages::kWantsFloat, name, reporter_.quote(operand.range));
  callLibrary(call, fmt::format("float{}{}", llvm::toUpper(name[0]), name.substr(1)), {type->bits},
              listOf(std::move(operand)), type);
  return true;
}

void Checker::toFloat(Expr &expr, const Type &target) {
  if (expr.type == &target)
    return;
  const SourceRange range = expr.range;
  Expr like = unsignedConstant(exactOf(0), target.bits, range);
  if (const int64_t bits = expr.type->bits; expr.type->isFloat())
    return callLibrary(expr, "floatResize", {target.bits, bits}, listOf(like, expr), &target);
  if (!expr.type->isScalar())
    reporter_.reject(range, messages::kMixedNumbers, context_.format(*expr.type),
                     context_.format(target));
  refuseWholeQuotient(expr);
  const uint32_t places = expr.type->places;
  const bool isNegated =
      expr.type->hasFraction() && expr.kind == Expr::Kind::Operation && expr.op == Op::Negate;
  scaleUnits(expr, 0);
  if (isMadeOfConstants(expr)) {
    const llvm::APInt units = Folder(context_, "a number").fixed(expr);
    const std::optional<llvm::APInt> nearest = nearestFloat(units, places, target.bits, isNegated);
    if (!nearest)
      reporter_.reject(range, messages::kOutsideFloat, context_.format(target));
    expr = {.range = range, .type = &target, .value = *nearest};
    return;
  }
  giveWidth(expr);
  Expr scale = unsignedConstant(powerOfTen(places), 1, range);
  const std::vector widths = {target.bits, expr.type->bits, scale.type->bits};
  callLibrary(expr, "floatFromScaled", widths, listOf(like, expr, scale), &target);
}

void Checker::roundFloat(Expr &number, uint32_t places, uint32_t mode) {
  Expr scale = unsignedConstant(powerOfTen(places), 1, number.range);
  const std::vector widths = {number.type->bits, scale.type->bits};
  callLibrary(number, "floatRounded", widths,
              listOf(number, scale, unsignedConstant(exactOf(mode), 2, number.range)));
}

void Checker::callLibrary(Expr &expr, const std::string &name, const std::vector<int64_t> &widths,
                          std::vector<Expr> operands, const Type *type) {
  const Function *callee = libraryFunction(name, widths, expr.range);
  expr = {.kind = Expr::Kind::Call,
          .range = expr.range,
          .operands = std::move(operands),
          .name = name,
          .type = type != nullptr ? type : callee->variables[Function::kResult].type,
          .callee = callee};
}

Expr Checker::unsignedConstant(const llvm::APInt &value, int64_t bits, SourceRange range) {
  return {.range = range,
          .type = types_.integer(std::max<int64_t>(bits, value.getActiveBits()), false),
          .value = value};
}

} // namespace wavegate::frontend
