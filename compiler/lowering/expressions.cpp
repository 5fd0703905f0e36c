#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;

/// Whether the low bits of the result depend only on the low bits of this operand.
bool keepsLowBits(Op op, size_t operand) {
  switch (op) {
  case Op::Negate:
  case Op::Complement:
  case Op::Add:
  case Op::Subtract:
  case Op::Multiply:
  case Op::BitAnd:
  case Op::BitOr:
  case Op::BitXor:
    return true;
  default:
    return op == Op::ShiftLeft && operand == 0;
  }
}

} // namespace

Value *Lowerer::scalar(const Expr &expr, unsigned used) {
  const std::vector<Expr> &operands = expr.operands;
  switch (expr.kind) {
  case Expr::Kind::Constant:
    return integers_.constant(expr.value);
  case Expr::Kind::Size:
    return body_.size(expr.size);
  case Expr::Kind::GridIndex:
    return body_.function->getArg(expr.number);
  case Expr::Kind::Operation:
    return operation(expr, used);
  case Expr::Kind::Choice:
    return choose(
        operands[0], [&] { return scalar(operands[1], used); },
        [&] { return scalar(operands[2], used); });
  case Expr::Kind::Pack: {
    const Place whole = place(operands[0]);
    return pack(whole, 0, whole.type->cells, whole.type->isSigned);
  }
  case Expr::Kind::Convert:
    return integers_.wrap(scalar(operands[0], expr.type->bits), expr.type->bits,
                          expr.type->isSigned);
  default:
    return memory_.load(place(expr));
  }
}

Value *Lowerer::operation(const Expr &expr, unsigned used) {
  const std::vector<Expr> &operands = expr.operands;
  const auto second = [&] { return condition(operands[1]); };
  if (expr.op == Op::LogicalAnd)
    return choose(operands[0], second, [&] { return integers_.constant(0); });
  if (expr.op == Op::LogicalOr)
    return choose(operands[0], [&] { return integers_.constant(-1); }, second);
  if (!operands[0].type->isScalar()) {
    const Place first = place(operands[0]);
    Value *same = compareCells(first, place(operands[1]));
    return expr.op == Op::Equal ? same : integers_.negation(same);
  }
  const auto operand = [&](size_t k) {
    return scalar(operands[k], keepsLowBits(expr.op, k) ? used : kAllBits);
  };
  Value *result = operand(0);
  if (operands.size() == 1)
    return integers_.apply(expr.op, result);
  for (size_t k = 1; k < operands.size(); ++k)
    result = integers_.apply(expr.op, result, operand(k), used);
  return result;
}

Value *Lowerer::choose(const Expr &test, llvm::function_ref<Value *()> ifTrue,
                       llvm::function_ref<Value *()> ifFalse) {
  Value *first = nullptr;
  Value *second = nullptr;
  Value *chooser = branch(condition(test), [&] { first = ifTrue(); }, [&] { second = ifFalse(); });
  return integers_.select(chooser, first, second);
}

Value *Lowerer::compareCells(const Place &a, const Place &b) {
  if (a.type->cells > kMaxUnrolled)
    throw TooLong();
  std::vector<Value *> same(std::max<int64_t>(a.type->cells, 1), integers_.constant(-1));
  for (int64_t cell = 0; cell < a.type->cells; ++cell) {
    Value *first = memory_.load(a, cell);
    same[cell] = integers_.equal(first, memory_.load(b, cell));
  }
  for (size_t gap = 1; gap < same.size(); gap *= 2)
    for (size_t i = 0; i + gap < same.size(); i += 2 * gap)
      same[i] = integers_.both(same[i], same[i + gap]);
  return same[0];
}

/// By halves, since joining the cells one by one would take time in the square of their bits.
Value *Lowerer::pack(const Place &whole, int64_t firstCell, int64_t count, bool isSigned) {
  if (count == 0)
    return integers_.constant(0);
  if (count == 1)
    return integers_.wrap(memory_.load(whole, firstCell), whole.type->cellType(firstCell).bits,
                          isSigned);
  const int64_t half = count / 2;
  int64_t lowBits = 0;
  for (int64_t cell = firstCell; cell < firstCell + half; ++cell)
    lowBits += whole.type->cellType(cell).bits;
  Value *low = pack(whole, firstCell, half, false);
  return integers_.join(low, lowBits, pack(whole, firstCell + half, count - half, isSigned));
}

Place Lowerer::place(const Expr &expr) {
  const std::vector<Expr> &operands = expr.operands;
  switch (expr.kind) {
  case Expr::Kind::Variable:
    return memory_.view(frame_->variables[expr.number]);
  case Expr::Kind::Table:
    return memory_.create(expr.table->type, {.kind = Backing::Kind::Table, .table = expr.table});
  case Expr::Kind::GridRead:
    return readGrid(expr);
  case Expr::Kind::Element: {
    Place array = place(operands[0]);
    return memory_.element(std::move(array), scalar(operands[1]));
  }
  case Expr::Kind::Field:
    return Memory::field(place(operands[0]), expr.number);
  case Expr::Kind::Call:
    return call(expr);
  case Expr::Kind::Choice: {
    Place result = memory_.create(expr.type);
    branch(
        condition(operands[0]), [&] { assign(result, operands[1]); },
        [&] { assign(result, operands[2]); });
    return result;
  }
  case Expr::Kind::Convert:
    return unpack(expr);
  default:
    throw std::logic_error("an expression that is not an array or struct is used as one");
  }
}

Place Lowerer::unpack(const Expr &expr) {
  Place result = memory_.create(expr.type);
  Value *number = scalar(expr.operands[0], std::clamp<int64_t>(expr.type->bits, 1, kAllBits));
  if (const llvm::APInt *known = Integers::known(number); known != nullptr && known->isZero())
    return result;
  for (int64_t cell = 0, bit = 0; cell < expr.type->cells; ++cell) {
    const Type &type = expr.type->cellType(cell);
    memory_.store(result, cell, integers_.slice(number, bit, type.bits, type.isSigned));
    bit += type.bits;
  }
  return result;
}

} // namespace wavegate::lowering
