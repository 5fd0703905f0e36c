#include "compiler/frontend/checker.h"
#include "compiler/frontend/exact.h"
#include "compiler/frontend/operators.h"
#include "compiler/frontend/traps.h"

#include <llvm/ADT/StringExtras.h>

namespace wavegate::frontend {
namespace {

/// Whether an unchecked expression takes its meaning from the alphabet that it meets.
bool isOnlyLetters(const Expr &expr) {
  if (expr.kind == Expr::Kind::Choice)
    return isOnlyLetters(expr.operands[1]) && isOnlyLetters(expr.operands[2]);
  return expr.kind == Expr::Kind::Letter;
}

bool isAlphabet(const Type *type) { return type != nullptr && type->kind == Type::Kind::Alphabet; }

bool holdsFloat(const Type &type) {
  return type.isFloat() ||
         std::ranges::any_of(type.parts, [](const Type *part) { return holdsFloat(*part); });
}

bool haveOneType(std::span<const Expr> exprs) {
  return std::ranges::count(exprs, exprs.front().type, &Expr::type) == std::ssize(exprs);
}

/// Has an ordering of packed records take each signed cell by its value. Below the last cell a sign
/// bit counts as a high bit, so it is inverted while the records are compared.
void orderWithSigns(Expr &ordering, const Type &record, const Type *exact) {
  llvm::APInt signs(record.bits + 1, 0);
  for (int64_t cell = 0, end = 0; cell + 1 < record.cells; ++cell) {
    const Type &type = record.cellType(cell);
    end += type.bits;
    signs.setBitVal(end - 1, type.kind == Type::Kind::Int);
  }
  if (signs.isZero())
    return;
  const auto invert = [&](Expr &number) {
    wrap(number, Expr::Kind::Operation, exact);
    number.op = Op::BitXor;
    number.operands.push_back(
        {.range = number.range, .type = exact, .value = signs.trunc(signs.getSignificantBits())});
  };
  for (Expr &operand : ordering.operands)
    invert(operand);
  if (!isComparison(ordering.op))
    invert(ordering);
}

} // namespace

void Checker::check(Expr &expr, const Type *context) {
  const Nesting nesting(context_.depth, 1, expr.range, reporter_);
  switch (expr.kind) {
  case Expr::Kind::Constant:
    expr.type = types_.exact();
    break;
  case Expr::Kind::Fraction:
    expr.kind = Expr::Kind::Constant;
    expr.type = types_.formed(*types_.exact(), Type::Form::Decimal, std::exchange(expr.number, 0));
    break;
  case Expr::Kind::Name:
    checkName(expr, scope_.find(expr.name));
    break;
  case Expr::Kind::Letter:
    checkLetter(expr, context);
    break;
  case Expr::Kind::Element:
    checkElement(expr);
    break;
  case Expr::Kind::Field:
    if (!checkGridRead(expr))
      checkField(expr);
    break;
  case Expr::Kind::Operation:
    checkOperation(expr, context);
    break;
  case Expr::Kind::Choice:
    checkChoice(expr, context);
    break;
  case Expr::Kind::Call:
    checkCall(expr, context);
    break;
  case Expr::Kind::Span:
    reporter_.reject(expr.range, messages::kStraySpan);
  default:
    assert(expr.kind == Expr::Kind::Text);
    reporter_.reject(expr.range, messages::kStrayText);
  }
}

void Checker::checkPeers(std::span<Expr> peers, const Type *context) {
  std::vector<Expr *> letters;
  bool accepted = true;
  for (Expr &peer : peers) {
    if (isOnlyLetters(peer))
      letters.push_back(&peer);
    else if (!attempt([&] { check(peer, context); }))
      accepted = false;
    else if (isAlphabet(peer.type))
      context = peer.type;
  }
  if (!accepted)
    throw Rejected{};
  for (Expr *letter : letters)
    check(*letter, context);
}

void Checker::checkNumber(Expr &expr) {
  check(expr);
  pack(expr);
  vetNumber(expr, context_);
}

void Checker::checkCondition(Expr &expr) {
  check(expr);
  pack(expr);
  vetCondition(expr, context_);
}

void Checker::checkStored(Expr &expr, const Type &target) {
  check(expr, &target);
  convert(expr, target);
}

void Checker::checkName(Expr &expr, const Value *value) {
  if (expr.name == "true" || expr.name == "false") {
    expr.kind = Expr::Kind::Constant;
    expr.type = types_.boolean();
    expr.value = exactOf(expr.name == "true" ? -1 : 0);
    return;
  }
  if (value == nullptr)
    reporter_.rejectUnknown({expr.name, expr.range}, "name", scope_.valueNames());
  const Expr &meaning = value->expr;
  if (meaning.kind == Expr::Kind::GridRead)
    rejectGridUse(function_.grids[meaning.grid], expr.range);
  if (meaning.type == nullptr)
    throw Rejected{};
  if (inWhen_ && meaning.kind == Expr::Kind::Variable &&
      function_.variables[meaning.number].grid == grid_)
    reporter_.reject(expr.range, messages::kWireInCondition, expr.name);
  sawSize_ |= value->sized;
  Expr resolved = meaning;
  resolved.range = expr.range;
  resolved.isSized = value->sized;
  resolved.name = std::move(expr.name);
  expr = std::move(resolved);
}

void Checker::checkLetter(Expr &expr, const Type *context) {
  size_t code = expr.number;
  if (isAlphabet(context)) {
    const auto letter = static_cast<char>(expr.number);
    code = context->letters.find(llvm::toUpper(letter));
    if (code == std::string::npos)
      reporter_.reject(expr.range, messages::kNotInAlphabet,
                       llvm::isPrint(letter) ? fmt::format("'{}'", letter) : "this character",
                       context->letters);
  }
  expr.kind = Expr::Kind::Constant;
  expr.type = isAlphabet(context) ? context : types_.character();
  expr.value = exactOf(code);
}

// A constant has no parts, so before a selector it does not hide a variable.
void Checker::checkSelected(Expr &whole) {
  if (whole.kind == Expr::Kind::Name)
    checkName(whole, scope_.findUnhidden(whole.name));
  else
    check(whole);
}

void Checker::checkElement(Expr &expr) {
  checkSelected(expr.operands[0]);
  if (const Type &list = *expr.operands[0].type; list.form == Type::Form::Bounded) {
    wrap(expr.operands[0], Expr::Kind::Field, list.parts[0]);
    expr.operands[0].name = list.names[0];
  }
  const Type &array = *expr.operands[0].type;
  if (array.kind != Type::Kind::Array)
    reporter_.reject(expr.operands[0].range,
                     array.kind == Type::Kind::Int || array.kind == Type::Kind::UInt
                         ? messages::kNoBitAccess
                         : messages::kNotArray,
                     context_.format(array));
  checkNumber(expr.operands[1]);
  expr.type = &array.element();
  vetLetterIndex(expr, context_);
}

void Checker::checkField(Expr &expr) {
  checkSelected(expr.operands[0]);
  const Type &whole = *expr.operands[0].type;
  const auto names =
      std::span(whole.names).first(whole.kind == Type::Kind::Struct ? whole.names.size() : 0);
  const auto field = std::ranges::find(names, expr.name);
  if (field == names.end()) {
    reporter_.error(expr.range, messages::kNoField, context_.format(whole), expr.name);
    reporter_.suggest(expr.name, names);
    throw Rejected{};
  }
  expr.number = field - names.begin();
  expr.type = whole.parts[expr.number];
}

/// Rewrites a Field of Elements of a grid's name, and returns false for any other Field.
bool Checker::checkGridRead(Expr &expr) {
  std::vector<Expr *> indices;
  Expr *root = &expr.operands[0];
  for (; root->kind == Expr::Kind::Element; root = &root->operands[0])
    indices.insert(indices.begin(), &root->operands[1]);
  const Value *value = root->kind == Expr::Kind::Name ? scope_.findUnhidden(root->name) : nullptr;
  if (value == nullptr || value->expr.kind != Expr::Kind::GridRead)
    return false;

  Expr read{.kind = Expr::Kind::GridRead,
            .range = expr.range,
            .name = expr.name,
            .grid = value->expr.grid};
  const Grid &grid = function_.grids[read.grid];
  if (indices.size() != grid.dimensions.size() || grid.wires.empty())
    rejectGridUse(grid, expr.range);
  std::vector<std::string> wires;
  wires.reserve(grid.declared.size());
  for (const Binding &wire : grid.declared)
    wires.push_back(wire.name.text);
  read.number = std::ranges::find(wires, expr.name) - wires.begin();
  if (read.number == wires.size()) {
    reporter_.error(expr.range, messages::kNoWire, grid.name.text, expr.name);
    reporter_.suggest(expr.name, wires);
    throw Rejected{};
  }
  if (inWhen_ && read.grid == grid_)
    reporter_.reject(expr.range, messages::kWireInCondition, expr.name);
  read.operands.reserve(indices.size());
  const bool maySpan = std::exchange(reduced_, nullptr) == root;
  for (Expr *index : indices)
    checkGridIndex(read.operands.emplace_back(std::move(*index)), maySpan);
  read.type = function_.variables[grid.wires[read.number]].type;
  if (read.type == nullptr)
    throw Rejected{};
  expr = std::move(read);
  return true;
}

void Checker::rejectGridUse(const Grid &grid, SourceRange range) {
  std::string example = grid.name.text;
  for (const Dimension &dimension : grid.dimensions)
    example += fmt::format("[{}]", dimension.index.text);
  reporter_.reject(range, messages::kGridUse, example + '.' + grid.declared.front().name.text);
}

void Checker::checkOperation(Expr &expr, const Type *context) {
  const bool selects = expr.op == Op::Min || expr.op == Op::Max;
  if (expr.op == Op::Negate || expr.op == Op::Abs)
    negated_ = &expr.operands[0];
  checkPeers(expr.operands, selects ? context : nullptr);
  if (const Type *type = alignFloats(expr.operands))
    return checkFloatOperation(expr, *type);
  const std::optional<uint32_t> places = alignDecimals(expr);
  vetWholeOperands(expr, function_, context_);
  const Type &first = *expr.operands[0].type;
  if ((isOrdering(expr.op) || isEquality(expr.op)) && holdsFloat(first))
    reporter_.reject(expr.range, messages::kOrderOfFloats, context_.format(first));
  if (const Type &last = *expr.operands.back().type;
      isEquality(expr.op) &&
      (first.form == Type::Form::Digest || last.form == Type::Form::Digest) &&
      first.layout != last.layout && first.kind != Type::Kind::Exact &&
      last.kind != Type::Kind::Exact)
    reporter_.reject(expr.range, messages::kMixedDigests, context_.format(first),
                     context_.format(last));
  const bool byCells =
      isEquality(expr.op) && expr.operands[0].type->layout == expr.operands[1].type->layout;
  if (!byCells)
    for (Expr &operand : expr.operands)
      pack(operand);
  vetOperands(expr, context_);
  expr.type = resultType(expr);
  if (places && !isComparison(expr.op))
    expr.type = types_.formed(*expr.type, Type::Form::Decimal, *places);
  if (function_.isStandard && isOrdering(expr.op) && !first.isScalar())
    orderWithSigns(expr, first, types_.exact());
}

const Type *Checker::resultType(const Expr &operation) {
  const Op op = operation.op;
  if (isComparison(op) || isLogical(op))
    return types_.boolean();
  const Type *first = operation.operands[0].type;
  const Expr &last = operation.operands.back();
  const bool isNumber = first->kind == Type::Kind::Int || first->kind == Type::Kind::UInt;
  if (isNumber && (op == Op::ShiftRight ||
                   (op == Op::BitAnd && (!first->isSigned || (last.kind == Expr::Kind::Constant &&
                                                              fitsIn(last.value, *first))))))
    return first;
  const bool closed =
      op == Op::Min || op == Op::Max || isBitwise(op) || (op == Op::Complement && first->isSigned);
  return closed && haveOneType(operation.operands) ? first : types_.exact();
}

void Checker::checkChoice(Expr &expr, const Type *context) {
  const std::span<Expr> arms = std::span(expr.operands).subspan(1);
  const bool accepted = attempt([&] { checkCondition(expr.operands[0]); });
  checkPeers(arms, context);
  if (!accepted)
    throw Rejected{};
  for (size_t i = 0; i < 2; ++i)
    if (!arms[i].type->isScalar() && isZeroConstant(arms[1 - i]))
      convert(arms[1 - i], *arms[i].type);
  if (expr.type = alignFloats(arms); expr.type != nullptr)
    return;
  const std::optional<uint32_t> places = alignDecimals(expr);
  vetWholeOperands(expr, function_, context_);
  if (!arms[0].type->isScalar() && arms[0].type->layout == arms[1].type->layout) {
    expr.type = arms[0].type;
    return;
  }
  pack(arms[0]);
  pack(arms[1]);
  vetOperands(expr, context_);
  expr.type = haveOneType(arms) ? arms[0].type : types_.exact();
  if (places)
    expr.type = types_.formed(*expr.type, Type::Form::Decimal, *places);
}

void Checker::pack(Expr &expr) {
  requireWhole(expr);
  if (expr.type->isScalar())
    return;
  requirePlainParts(*expr.type, expr.range);
  if (expr.kind == Expr::Kind::Reduce)
    return convertPosition(expr, *types_.integer(64, true));
  requireNumber(*expr.type, expr.range);
  wrap(expr, Expr::Kind::Pack, types_.exact());
}

// The library orders any rows as numbers.
void Checker::requirePlainParts(const Type &type, SourceRange range) {
  if (type.form == Type::Form::Optional && !function_.isStandard)
    reporter_.reject(range, messages::kOptionalAsNumber, context_.format(type));
  if (type.form == Type::Form::Bounded && !function_.isStandard)
    reporter_.reject(range, messages::kBoundedAsNumber, context_.format(type));
  if (type.parts.size() == 1)
    requirePlainParts(type.element(), range);
}

void Checker::convert(Expr &expr, const Type &target) {
  if (target.isFloat())
    return toFloat(expr, target);
  if (target.hasFraction() || (target.isScalar() && expr.type->hasFraction())) {
    toUnits(expr, target);
    return convert(expr, target.hasFraction() ? *target.layout : target);
  }
  if (expr.kind != Expr::Kind::Reduce || expr.type->isScalar())
    vetStore(expr, target, context_);
  if (expr.type->layout == target.layout)
    return;
  if (expr.kind == Expr::Kind::Reduce && !expr.type->isScalar())
    return convertPosition(expr, target);
  pack(expr);
  if (!isZeroConstant(expr)) {
    requirePlainParts(target, expr.range);
    requireNumber(target, expr.range);
  }
  wrap(expr, Expr::Kind::Convert, &target);
}

} // namespace wavegate::frontend
