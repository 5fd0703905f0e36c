#include "compiler/frontend/constants.h"

#include "compiler/frontend/exact.h"
#include "compiler/frontend/operators.h"

#include <llvm/Support/SaveAndRestore.h>

namespace wavegate::frontend {
namespace {

Expr constantOf(llvm::APInt value) {
  return {.kind = Expr::Kind::Constant, .value = std::move(value)};
}

} // namespace

Expr affineExpr(const plan::Affine &value, TypeArena &types) {
  Expr expr = value.isConstant() ? constantOf(exactOf(value.constant()))
                                 : Expr{.kind = Expr::Kind::Size, .size = value};
  expr.type = types.exact();
  return expr;
}

std::optional<plan::Affine> applyAffine(Op op, const plan::Affine &a, const plan::Affine &b) {
  if (op == Op::Add)
    return a + b;
  if (op == Op::Subtract)
    return a - b;
  if (op == Op::Negate)
    return a * -1;
  if (op == Op::Multiply && (a.isConstant() || b.isConstant()))
    return a.isConstant() ? b * a.constant() : a * b.constant();
  return std::nullopt;
}

Expr Folder::scalar(const Expr &expr) {
  switch (expr.kind) {
  case Expr::Kind::Constant:
    return constantOf(expr.value);
  case Expr::Kind::Size:
    return {.kind = Expr::Kind::Size, .size = expr.size};
  case Expr::Kind::Operation:
    return operation(expr);
  case Expr::Kind::Choice: {
    const bool holds = !fixed(expr.operands[0]).isZero();
    const Expr ifTrue = scalar(expr.operands[1], holds);
    const Expr ifFalse = scalar(expr.operands[2], !holds);
    return holds ? ifTrue : ifFalse;
  }
  case Expr::Kind::Pack:
    return constantOf(packed(expr.operands[0]));
  default: {
    const llvm::APInt *cell = locate(expr);
    return constantOf(cell != nullptr ? *cell : exactOf(0));
  }
  }
}

Expr Folder::scalar(const Expr &expr, bool counts) {
  const llvm::SaveAndRestore inOperand(counts_, counts_ && counts);
  return scalar(expr);
}

plan::Affine Folder::extent(const Expr &expr) { return affineOf(scalar(expr), expr.range); }

std::vector<llvm::APInt> Folder::cells(const Expr &expr) {
  const llvm::APInt *first = locate(expr);
  if (first == nullptr)
    return {static_cast<size_t>(expr.type->cells), exactOf(0)};
  return {first, first + expr.type->cells};
}

const llvm::APInt *Folder::locate(const Expr &expr) {
  switch (expr.kind) {
  case Expr::Kind::Table:
    return expr.table->cells.data();
  case Expr::Kind::Field: {
    const llvm::APInt *whole = locate(expr.operands[0]);
    return whole != nullptr ? whole + expr.operands[0].type->cellOffset(expr.number) : nullptr;
  }
  case Expr::Kind::Element: {
    const llvm::APInt *whole = locate(expr.operands[0]);
    const llvm::APInt index = fixed(expr.operands[1]);
    const Type &array = *expr.operands[0].type;
    const bool strays = index.isNegative() || index.uge(array.capacity);
    if (strays && counts_)
      context_.reporter.reject(expr.operands[1].range, messages::kNoSuchElement,
                               context_.format(array), formatExact(index));
    if (whole == nullptr || strays)
      return nullptr;
    return whole + index.getZExtValue() * expr.type->cells;
  }
  case Expr::Kind::Choice: {
    const bool holds = !fixed(expr.operands[0]).isZero();
    const auto arm = [&](size_t k, bool counts) {
      const llvm::SaveAndRestore inArm(counts_, counts_ && counts);
      return locate(expr.operands[k]);
    };
    const llvm::APInt *ifTrue = arm(1, holds);
    const llvm::APInt *ifFalse = arm(2, !holds);
    return holds ? ifTrue : ifFalse;
  }
  case Expr::Kind::Convert: // Only of the 0 in `condition ? table : 0`.
    return nullptr;
  default:
    rejectVariable(expr);
  }
}

llvm::APInt Folder::packed(const Expr &aggregate) {
  const Type &type = *aggregate.type;
  const std::vector<llvm::APInt> values = cells(aggregate);
  if (values.empty())
    return exactOf(0);
  llvm::APInt bits(type.bits, 0);
  unsigned offset = 0;
  for (int64_t cell = 0; cell < type.cells; ++cell) {
    const unsigned width = type.cellType(cell).bits;
    bits.insertBits(values[cell].sextOrTrunc(width), offset);
    offset += width;
  }
  return wrapExact(bits, type);
}

Expr Folder::operation(const Expr &expr) {
  const Expr &first = expr.operands[0];
  if (!first.type->isScalar()) {
    const std::vector<llvm::APInt> left = cells(first);
    const bool equal = std::ranges::equal(left, cells(expr.operands[1]), [](auto &a, auto &b) {
      return a.getBitWidth() == b.getBitWidth() && a == b;
    });
    return constantOf(exactOf(equal == (expr.op == Op::Equal) ? -1 : 0));
  }
  Expr result = scalar(first);
  if (expr.operands.size() == 1)
    return result.kind == Expr::Kind::Size ? symbolicOperation(expr, result, result)
                                           : constantOf(applyExact(expr.op, result.value));
  for (const Expr &operand : std::span(expr.operands).subspan(1)) {
    const Expr next =
        scalar(operand, !isLogical(expr.op) || result.value.isZero() == (expr.op == Op::LogicalOr));
    if (isDivision(expr.op) && counts_ && isZeroConstant(next))
      context_.reporter.unlessFairplay(operand.range, messages::kZeroConstantDivisor);
    result = result.kind == Expr::Kind::Size || next.kind == Expr::Kind::Size
                 ? symbolicOperation(expr, result, next)
                 : constantOf(applyExact(expr.op, result.value, next.value));
    if (result.value.getBitWidth() > kMaxNumberBits)
      context_.reporter.reject(expr.range, messages::kConstantTooLarge, kMaxNumberBits);
  }
  return result;
}

Expr Folder::symbolicOperation(const Expr &expr, const Expr &left, const Expr &right) {
  const plan::Affine a = affineOf(left, expr.range);
  const plan::Affine b = affineOf(right, expr.range);
  std::optional<plan::Affine> result;
  try {
    result = applyAffine(expr.op, a, b);
  } catch (const Error &) {
    rejectLarge(expr.range);
  }
  if (!result)
    rejectSymbolic(a.isConstant() ? b : a, expr.range);
  Expr folded = affineExpr(*result, context_.program.types);
  affineOf(folded, expr.range);
  return folded;
}

llvm::APInt Folder::valueOf(const Expr &folded, SourceRange range) {
  if (folded.kind == Expr::Kind::Size)
    rejectSymbolic(folded.size, range);
  return folded.value;
}

plan::Affine Folder::affineOf(const Expr &folded, SourceRange range) {
  if (folded.value.getBitWidth() > 64)
    rejectLarge(range);
  plan::Affine value = folded.kind == Expr::Kind::Size ? folded.size : folded.value.getSExtValue();
  plan::Interval values;
  try {
    values = value.range(context_.sizeRanges);
  } catch (const Error &) {
    rejectLarge(range);
  }
  if (values.low < -kMaxExtent || values.high > kMaxExtent)
    rejectLarge(range);
  return value;
}

void Folder::rejectSymbolic(const plan::Affine &value, SourceRange range) {
  const std::string &size = context_.sizeNames[value.variableCount() - 1];
  context_.reporter.reject(range, messages::kNeedsFixedSize, what_, size,
                           option("defines", size + "=VALUE"));
}

void Folder::rejectVariable(const Expr &expr) {
  context_.reporter.reject(expr.range, messages::kNotConstant, what_,
                           context_.reporter.quote(expr.range));
}

void Folder::rejectLarge(SourceRange range) {
  context_.reporter.reject(range, messages::kOutOfRange, what_, kMaxExtent);
}

} // namespace wavegate::frontend
