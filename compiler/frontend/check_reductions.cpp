#include "compiler/frontend/array_reductions.h"
#include "compiler/frontend/checker.h"
#include "compiler/frontend/constants.h"

namespace wavegate::frontend {
namespace {

constexpr std::array<std::string_view, 5> kReductionNames = {"min", "max", "sum", "argmin",
                                                             "argmax"};

bool isSelector(const Expr &expr) {
  return expr.kind == Expr::Kind::Field || expr.kind == Expr::Kind::Element;
}

bool picksValue(Reduction reduction) {
  return reduction == Reduction::Min || reduction == Reduction::Max;
}

const Type *sumType(const Type &term, TypeArena &types) {
  if (term.form == Type::Form::Decimal)
    return types.formed(*types.exact(), term.form, term.places);
  return term.isFloat() ? &term : types.exact();
}

} // namespace

bool Checker::checkReduction(Expr &call) {
  const auto *name = std::ranges::find(kReductionNames, call.name);
  if (name == kReductionNames.end())
    return false;
  const auto reduction = static_cast<Reduction>(name - kReductionNames.begin());
  const bool selects = picksValue(reduction);
  bool spans = false;
  const Expr *root = call.operands.size() == 1 ? &call.operands[0] : &call;
  for (; isSelector(*root); root = &root->operands[0])
    spans |= root->operands.back().kind == Expr::Kind::Span;
  const bool isNegated = negated_ == &call;
  call.reduction = reduction;
  if (!spans && call.operands.size() == 1 && root->kind != Expr::Kind::Operation) {
    checkArrayReduction(call, isNegated);
    return true;
  }
  if (!spans && selects)
    return false;
  if (!spans)
    reporter_.reject(call.range, messages::kNotReducible, call.name);

  reduced_ = root;
  Expr read = std::move(call.operands[0]);
  check(read);
  const Type &cell = *read.type;
  if (!cell.isScalar())
    reporter_.reject(read.range, messages::kReducesWhole, context_.format(cell));
  int64_t number = 0;
  for (; isSelector(read); read = Expr(std::move(read.operands[0]))) {
    const Type &whole = *read.operands[0].type;
    if (read.kind == Expr::Kind::Field) {
      number += whole.cellOffset(read.number);
      continue;
    }
    const plan::Affine index = Folder(context_, "the element to reduce").extent(read.operands[1]);
    if (!index.isConstant() || index.constant() < 0 || index.constant() >= whole.capacity)
      reporter_.reject(read.range, messages::kReducesWhole, context_.format(whole));
    number += index.constant() * read.type->cells;
  }
  if (cell.isFloat())
    reporter_.reject(call.range, messages::kReducesFloats);
  vetReducedType(call, cell, isNegated, "the wire");
  call.kind = Expr::Kind::Reduce;
  call.number = number;
  call.type = selects                       ? &cell
              : reduction == Reduction::Sum ? sumType(cell, types_)
                                            : positionType(read);
  call.operands[0] = std::move(read);
  return true;
}

void Checker::checkArrayReduction(Expr &call, bool isNegated) {
  Expr &array = call.operands[0];
  check(array);
  if (array.type->kind != Type::Kind::Array)
    reporter_.reject(array.range, messages::kWantsArray, context_.format(*array.type));
  const bool selects = picksValue(call.reduction);
  const Type *cell = &array.type->element();
  while (cell->kind == Type::Kind::Array && (selects || call.reduction == Reduction::Sum))
    cell = &cell->element();
  if (!cell->isScalar())
    reporter_.reject(array.range, messages::kReducesRecords, context_.format(*cell));
  vetReducedType(call, *cell, isNegated, "each element");
  const bool adds = call.reduction == Reduction::Sum;
  call.type = selects ? cell : adds ? sumType(*cell, types_) : types_.exact();
  constexpr std::array kFloatJoins = {"floatMin", "floatMax", "floatAdd", "floatLess", "floatLess"};
  reduceArray(call, context_,
              cell->isFloat() ? libraryFunction(kFloatJoins[static_cast<size_t>(call.reduction)],
                                                {cell->bits}, call.range)
                              : nullptr);
}

void Checker::vetReducedType(const Expr &call, const Type &cell, bool isNegated,
                             std::string_view what) {
  const bool adds = call.reduction == Reduction::Sum;
  if (cell.kind == Type::Kind::Boolean && !(adds && isNegated))
    reporter_.error(call.range, adds ? messages::kSumOfBooleans : messages::kOrderOfBooleans, what);
}

void Checker::checkGridIndex(Expr &index, bool maySpan) {
  if (!maySpan || index.kind != Expr::Kind::Span)
    return checkNumber(index);
  for (Expr &bound : index.operands)
    checkNumber(bound);
}

const Type *Checker::positionType(const Expr &read) {
  std::vector<std::string> names;
  for (size_t i = 0; i < read.operands.size(); ++i)
    if (read.operands[i].kind == Expr::Kind::Span)
      names.push_back(function_.grids[read.grid].dimensions[i].index.text);
  const std::vector<const Type *> fields(names.size(), types_.integer(64, true));
  return names.size() == 1 ? types_.exact() : types_.structure(names, fields);
}

void Checker::convertPosition(Expr &reduction, const Type &target) {
  if (target.isScalar() || target.symbolic || target.cells != reduction.type->cells)
    reporter_.reject(reduction.range, messages::kPositionShape, reduction.type->cells,
                     context_.format(target), reduction.type->names.front());
  reduction.type = &target;
}

} // namespace wavegate::frontend
