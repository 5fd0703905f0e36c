#include "compiler/frontend/operators.h"
#include "compiler/lowering/long_arrays.h"
#include "compiler/lowering/reductions.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;

constexpr unsigned kMaxWatchedBits = 256;

/// A wider amount makes a shift so long that it pays to look this many instructions back for its
/// range.
constexpr unsigned kModestAmountBits = 10;
constexpr int kAmountDepth = 8;

void findRange(const Value *value, int depth, grid::Ranges &ranges) {
  const auto *instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (llvm::isa<llvm::Constant>(value))
    return;
  // Ranges looks through casts and comparisons, so the search cannot end at one.
  const bool isLast = depth <= 0 && !llvm::isa<llvm::CastInst, llvm::ICmpInst>(value);
  if (instruction == nullptr || isLast || llvm::isa<llvm::FreezeInst>(value))
    return ranges.set(value, llvm::ConstantRange::getFull(Integers::widthOf(value)));
  for (const Value *operand : instruction->operand_values())
    findRange(operand, depth - 1, ranges);
  ranges.update(*instruction);
}

bool isShift(const Expr &expr) {
  return expr.kind == Expr::Kind::Operation && expr.op == Op::ShiftLeft;
}

bool isCircuitCall(const Expr &expr) {
  return expr.kind == Expr::Kind::Call && expr.callee->circuit;
}

int64_t bitsOf(const Type &type, int64_t firstCell, int64_t count) {
  int64_t bits = 0;
  for (int64_t cell = firstCell; cell < firstCell + count; ++cell)
    bits += type.cellType(cell).bits;
  return bits;
}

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
    return body_.valueOf(expr.size);
  case Expr::Kind::GridIndex:
    return frame_->chainStart != nullptr ? frame_->chainStart
                                         : body_.function->getArg(frame_->firstIndex + expr.number);
  case Expr::Kind::Operation:
    spendOn(expr);
    return operation(expr, used);
  case Expr::Kind::Choice:
    spendOn(expr);
    return choose(
        operands[0], [&] { return scalar(operands[1], used); },
        [&] { return scalar(operands[2], used); });
  case Expr::Kind::Pack: {
    const Place whole = place(operands[0]);
    return pack(whole, 0, whole.type->cells, whole.type->isSigned);
  }
  case Expr::Kind::Convert:
    return stored(operands[0], *expr.type, expr.range);
  case Expr::Kind::Reduce:
    return reduce(*this, expr)[0];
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
  if (const auto pair = operandsBesideShift(expr))
    return integers_.apply(expr.op, pair->first, pair->second);
  const auto operand = [&](size_t k) {
    return scalar(operands[k], keepsLowBits(expr.op, k) ? used : kAllBits);
  };
  const size_t firstStray = strays_.size();
  Value *result = operand(0);
  if (operands.size() == 1)
    return integers_.apply(expr.op, result);
  for (size_t k = 1; k < operands.size(); ++k) {
    // Above an unsigned mask, no bit of the other operand counts.
    if (expr.op == Op::BitAnd && isShift(operands[k]) && !operands[0].type->isSigned)
      used = std::min(used, Integers::widthOf(result));
    const size_t nextStray = strays_.size();
    Value *next = operand(k);
    excuseStrays(expr, {firstStray, nextStray}, {result, next});
    if (frontend::isDivision(expr.op))
      noteDivisor(expr, next);
    if (expr.op == Op::ShiftLeft)
      return shiftLeft(expr, result, next, used);
    // A product that is cut short here could not be seen to wrap.
    const bool staysExact = expr.op == Op::Multiply && used < kMaxWatchedBits && watchesWraps() &&
                            !(body_.publics.isPublic(result) && body_.publics.isPublic(next));
    result = integers_.apply(expr.op, result, next, staysExact ? 2 * kMaxWatchedBits : used);
  }
  return result;
}

Value *Lowerer::shiftLeft(const Expr &shift, Value *value, Value *amount, unsigned used) {
  if (used > 1U << kModestAmountBits && Integers::widthOf(amount) > kModestAmountBits) {
    grid::Ranges ranges(context_.unit);
    findRange(amount, kAmountDepth, ranges);
    amount = integers_.resize(amount, ranges.of(amount).getMinSignedBits());
  }
  Value *result = integers_.apply(Op::ShiftLeft, value, amount, used);
  if (Integers::known(amount) == nullptr && Integers::widthOf(result) > frontend::kMaxShift)
    context_.diagnostics
        .warning(shift.range, fmt::format("this may shift by {} bits, and all of them are used",
                                          frontend::kMaxShift))
        .help("give the amount a narrower type, or store the result before using it");
  return result;
}

Value *Lowerer::beside(const Expr &expr, Value *other) {
  if (!isShift(expr))
    return scalar(expr);
  Value *value = scalar(expr.operands[0]);
  Value *amount = scalar(expr.operands[1]);
  const int64_t enough = Integers::widthOf(other);
  const unsigned bits = grid::signedBits({0, enough});
  if (Integers::widthOf(amount) > bits + 1) {
    amount = integers_.apply(Op::Min, integers_.apply(Op::Max, amount, integers_.constant(0)),
                             integers_.constant(enough));
    amount = integers_.wrap(amount, bits, true);
  }
  return shiftLeft(expr, value, amount, kAllBits);
}

/// The operands of a comparison or division of which one is a left shift.
std::optional<std::pair<Value *, Value *>> Lowerer::operandsBesideShift(const Expr &expr) {
  const std::vector<Expr> &operands = expr.operands;
  const bool compares = frontend::isComparison(expr.op);
  for (size_t k = 0; k < 2 && frontend::isEquality(expr.op); ++k)
    if (frontend::isZeroConstant(operands[k]))
      return {{tested(operands[1 - k]), integers_.constant(0)}};
  if ((compares || frontend::isDivision(expr.op)) && isShift(operands[1])) {
    Value *first = scalar(operands[0]);
    return {{first, beside(operands[1], first)}};
  }
  if (!compares || !isShift(operands[0]))
    return std::nullopt;
  Value *second = scalar(operands[1]);
  return {{beside(operands[0], second), second}};
}

Value *Lowerer::tested(const Expr &expr) {
  if (expr.kind != Expr::Kind::Operation || expr.op != Op::BitAnd ||
      llvm::none_of(expr.operands, isShift))
    return scalar(expr);
  const size_t shift = isShift(expr.operands[0]) ? 0 : 1;
  Value *mask = scalar(expr.operands[1 - shift]);
  return integers_.apply(Op::BitAnd, mask, beside(expr.operands[shift], mask));
}

Value *Lowerer::choose(const Expr &test, llvm::function_ref<Value *()> ifTrue,
                       llvm::function_ref<Value *()> ifFalse) {
  Value *first = nullptr;
  Value *second = nullptr;
  Value *chooser = branch(condition(test), [&] { first = ifTrue(); }, [&] { second = ifFalse(); });
  return integers_.select(chooser, first, second);
}

Value *Lowerer::compareCells(const Place &a, const Place &b) {
  if (Value *same = compareInLoop(*this, a, b))
    return same;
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
  Value *low = pack(whole, firstCell, half, false);
  return integers_.join(low, bitsOf(*whole.type, firstCell, half),
                        pack(whole, firstCell + half, count - half, isSigned));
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
    spendOn(expr);
    Place array = place(operands[0]);
    Value *index = scalar(operands[1]);
    noteIndex(expr, index);
    return memory_.element(std::move(array), index);
  }
  case Expr::Kind::Field:
    return Memory::field(place(operands[0]), expr.number);
  case Expr::Kind::Call:
    return call(expr);
  case Expr::Kind::Choice: {
    spendOn(expr);
    Place result = memory_.declare(expr.type);
    branch(
        condition(operands[0]), [&] { assign(result, operands[1]); },
        [&] { assign(result, operands[2]); });
    return result;
  }
  case Expr::Kind::Convert:
    return unpack(expr);
  case Expr::Kind::Reduce: {
    const Values position = reduce(*this, expr);
    Place result = memory_.create(expr.type);
    for (size_t i = 0; i < position.size(); ++i)
      memory_.store(result, i, narrow(position[i], expr.type->cellType(i), expr.range));
    return result;
  }
  default:
    throw std::logic_error("an expression that is not an array or struct is used as one");
  }
}

Place Lowerer::unpack(const Expr &expr, bool takesBits) {
  Place result = memory_.declare(expr.type);
  const Expr &given = expr.operands[0];
  const bool isWatched = !takesBits && expr.type->bits > 0 && !frontend::isZeroConstant(given) &&
                         concernHere() != grid::Narrowing::Concern::None;
  std::optional<Place> source;
  Value *number = nullptr;
  if (given.kind == Expr::Kind::Pack && given.operands[0].type->bits <= expr.type->bits) {
    source = place(given.operands[0]);
    number = pack(*source, 0, source->type->cells, source->type->isSigned);
  } else if (isWatched) {
    grid::Narrowing narrowing = narrowingOf(given, *expr.type, expr.range);
    number = narrowing.value;
    if (narrowing.concern != grid::Narrowing::Concern::None)
      narrow(std::move(narrowing));
  } else {
    number = scalar(given, std::clamp<int64_t>(expr.type->bits, 1, kAllBits));
  }
  if (const llvm::APInt *known = Integers::known(number); known != nullptr && known->isZero())
    return result;
  // No cell holds all of a number that is taken apart.
  if (isExtremeTerm())
    body_.narrowings.push_back({number, 0, true, expr.range, grid::Narrowing::Concern::None});
  unpack(number, result, 0, expr.type->cells);
  // A circuit gives bits, whatever the sign.
  if (source && isWatched && !isCircuitCall(given.operands[0]))
    narrowCells(*source, result, expr.range);
  return result;
}

/// By halves, as pack() goes.
void Lowerer::unpack(Value *number, const Place &whole, int64_t firstCell, int64_t count) {
  if (count == 1) {
    const Type &type = whole.type->cellType(firstCell);
    memory_.store(whole, firstCell, integers_.wrap(number, type.bits, type.isSigned));
  }
  for (int64_t half = 0, bit = 0; half < 2 && count > 1; ++half) {
    const int64_t first = firstCell + half * (count / 2);
    const int64_t cells = (count + half) / 2;
    const int64_t bits = bitsOf(*whole.type, first, cells);
    unpack(integers_.slice(number, bit, bits, true), whole, first, cells);
    bit += bits;
  }
}

} // namespace wavegate::lowering
