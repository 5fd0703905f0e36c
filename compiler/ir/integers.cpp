#include "compiler/ir/integers.h"

#include "compiler/ir/low_bits.h"

namespace wavegate::grid {
namespace {

using frontend::Op;
using llvm::APInt;
using llvm::Instruction;

constexpr uint64_t kMaxWidth = 2 * frontend::kMaxNumberBits;

/// Looks through a cast of the given kind.
Value *under(Value *value, unsigned opcode) {
  auto *cast = llvm::dyn_cast<llvm::CastInst>(value);
  return cast != nullptr && cast->getOpcode() == opcode ? cast->getOperand(0) : value;
}

struct Addend {
  Value *value;
  bool isSubtracted;
};
using Addends = llvm::SmallVector<Addend, 2>;

/// Whether the low `bits` bits of `value` are those of `base` plus a few addends, which it appends.
bool findAddends(Value *value, Value *base, unsigned bits, Addends &addends) {
  constexpr size_t kMaxAddends = 6;
  value = bareAt(value, bits);
  auto *sum = llvm::dyn_cast<llvm::BinaryOperator>(value);
  if (value == base || sum == nullptr || addends.size() == kMaxAddends)
    return value == base;
  const bool adds = sum->getOpcode() == Instruction::Add;
  for (unsigned side = 0; side < (adds ? 2 : sum->getOpcode() == Instruction::Sub); ++side) {
    addends.push_back({sum->getOperand(1 - side), !adds});
    if (findAddends(sum->getOperand(side), base, bits, addends))
      return true;
    addends.pop_back();
  }
  return false;
}

/// A short cut for the arithmetic on counters, of which an unrolled program does a great deal.
std::optional<int64_t> foldSmall(Op op, int64_t a, int64_t b) {
  switch (op) {
  case Op::Add:
    return a + b;
  case Op::Subtract:
    return a - b;
  case Op::Multiply:
    return a * b;
  case Op::Divide:
    return b == 0 ? 0 : a / b;
  case Op::Remainder:
    return b == 0 ? a : a % b;
  default:
    return std::nullopt;
  }
}

} // namespace

const APInt *Integers::known(const Value *value) {
  const auto *number = llvm::dyn_cast<llvm::ConstantInt>(value);
  return number == nullptr ? nullptr : &number->getValue();
}

Value *Integers::constant(const APInt &number) {
  return builder_.getInt(number.trunc(number.getSignificantBits()));
}

Value *Integers::resize(Value *value, unsigned width) {
  if (widthOf(value) != width)
    value = under(value, Instruction::SExt);
  return builder_.CreateSExtOrTrunc(value, builder_.getIntNTy(width));
}

Value *Integers::wrap(Value *value, unsigned bits, bool isSigned) {
  if (const APInt *number = known(value)) {
    if (isSigned && number->getBitWidth() <= bits)
      return value;
    const APInt low = number->sextOrTrunc(bits);
    return constant(isSigned ? low : low.zext(bits + 1));
  }
  if (isSigned)
    return widthOf(value) <= bits ? value : resize(value, bits);
  if (llvm::isa<llvm::ZExtInst>(value) && widthOf(value) <= bits + 1)
    return value;
  return builder_.CreateZExt(resize(value, bits), builder_.getIntNTy(bits + 1));
}

Value *Integers::position(Value *value) {
  if (widthOf(value) <= 64)
    return resize(value, 64);
  Value *low = resize(value, 64);
  return resize(select(equal(low, value), low, constant(INT64_MIN)), 64);
}

Value *Integers::truth(Value *value) {
  value = under(value, Instruction::SExt);
  return widthOf(value) == 1 ? value : negation(equal(value, constant(0)));
}

Value *Integers::less(Value *a, Value *b) {
  const unsigned width = std::max(widthOf(a), widthOf(b));
  if (known(a) != nullptr && known(b) != nullptr)
    return builder_.getInt1(known(a)->sext(width).slt(known(b)->sext(width)));
  a = resize(a, width);
  return builder_.CreateICmpSLT(a, resize(b, width));
}

Value *Integers::equal(Value *a, Value *b) {
  const unsigned width = std::max(widthOf(a), widthOf(b));
  a = resize(a, width);
  return builder_.CreateICmpEQ(a, resize(b, width));
}

Value *Integers::isBelow(Value *index, Value *length) {
  Value *notNegative = negation(less(index, constant(0)));
  return both(notNegative, less(index, length));
}

Value *Integers::slice(Value *value, int64_t first, unsigned bits, bool isSigned) {
  return wrap(shiftRight(value, constant(first)), bits, isSigned);
}

Value *Integers::join(Value *low, int64_t bits, Value *high) {
  return apply(Op::BitOr, low,
               binary(Instruction::Shl, high, constant(bits), widthOf(high) + bits));
}

Value *Integers::fromBits(llvm::ArrayRef<Value *> bits, bool isSigned) {
  if (bits.size() == 1)
    return wrap(bits[0], 1, isSigned);
  const size_t half = bits.size() / 2;
  Value *low = fromBits(bits.take_front(half), false);
  return join(low, half, fromBits(bits.drop_front(half), isSigned));
}

Value *Integers::select(Value *condition, Value *ifTrue, Value *ifFalse) {
  if (const APInt *decided = known(condition))
    return decided->isZero() ? ifFalse : ifTrue;
  if (ifTrue == ifFalse)
    return ifTrue;
  // Without the inverse in the way, the analysis of ranges sees the comparison.
  if (auto *inverse = llvm::dyn_cast<llvm::BinaryOperator>(condition);
      inverse != nullptr && inverse->getOpcode() == Instruction::Xor &&
      inverse->getOperand(1) == builder_.getTrue())
    return select(inverse->getOperand(0), ifFalse, ifTrue);
  const unsigned width = std::max(widthOf(ifTrue), widthOf(ifFalse));
  ifTrue = resize(ifTrue, width);
  return builder_.CreateSelect(condition, ifTrue, resize(ifFalse, width));
}

Value *Integers::merge(Value *condition, Value *ifTrue, Value *ifFalse, Value *before,
                       const frontend::Type &type) {
  std::array<Addends, 2> addends;
  const auto isSum = [&](Value *arm, Addends &found) {
    return arm == before ||
           (arm->use_empty() && findAddends(arm, bareAt(before, type.bits), type.bits, found));
  };
  if (known(before) != nullptr || ifTrue == ifFalse || !isSum(ifTrue, addends[0]) ||
      !isSum(ifFalse, addends[1]))
    return select(condition, ifTrue, ifFalse);
  // An addend that is only taken away stays a subtraction, which keeps its range small.
  const auto subtracts = [](const Addends &arm) {
    return llvm::all_of(arm, [](const Addend &addend) { return addend.isSubtracted; });
  };
  const bool negates = llvm::all_of(addends, subtracts);
  const auto total = [&](const Addends &arm) {
    Value *sum = constant(0);
    for (const auto &[value, isSubtracted] : arm) {
      Value *term =
          known(value) != nullptr ? constant(*known(value)) : under(value, Instruction::SExt);
      sum = sum == constant(0) && isSubtracted == negates
                ? term
                : apply(isSubtracted == negates ? Op::Add : Op::Subtract, sum, term);
    }
    return sum;
  };
  Value *first = total(addends[0]);
  Value *addend = select(condition, first, total(addends[1]));
  return wrap(apply(negates ? Op::Subtract : Op::Add, before, addend), type.bits, type.isSigned);
}

Value *Integers::apply(Op op, Value *operand) {
  switch (op) {
  case Op::Negate:
    return apply(Op::Subtract, constant(0), operand);
  case Op::Complement:
    return apply(Op::BitXor, operand, constant(-1));
  case Op::Not:
    return negation(truth(operand));
  default:
    operand = resize(operand, widthOf(operand) + 1);
    if (const APInt *number = known(operand))
      return constant(number->abs());
    return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::abs, operand, builder_.getFalse());
  }
}

Value *Integers::apply(Op op, Value *a, Value *b, unsigned used) {
  const uint64_t wider = std::max(widthOf(a), widthOf(b));
  if (wider <= 32 && known(a) != nullptr && known(b) != nullptr)
    if (const auto result = foldSmall(op, known(a)->getSExtValue(), known(b)->getSExtValue()))
      return constant(*result);
  switch (op) {
  case Op::Add:
    return binary(Instruction::Add, a, b, wider + 1);
  case Op::Subtract:
    return binary(Instruction::Sub, a, b, wider + 1);
  case Op::Multiply:
    cuts_ += widthOf(a) + widthOf(b) > used;
    return binary(Instruction::Mul, a, b, std::min<uint64_t>(widthOf(a) + widthOf(b), used));
  case Op::Divide:
  case Op::Remainder:
    return divide(a, b, op == Op::Remainder);
  case Op::ShiftLeft:
    return shiftLeft(a, b, used);
  case Op::ShiftRight:
    return shiftRight(a, b);
  case Op::Less:
    return less(a, b);
  case Op::LessEqual:
    return negation(less(b, a));
  case Op::Greater:
    return less(b, a);
  case Op::GreaterEqual:
    return negation(less(a, b));
  case Op::Equal:
    return equal(a, b);
  case Op::NotEqual:
    return negation(equal(a, b));
  case Op::BitAnd:
    return binary(Instruction::And, a, b, wider);
  case Op::BitOr:
    return binary(Instruction::Or, a, b, wider);
  case Op::BitXor:
    return binary(Instruction::Xor, a, b, wider);
  case Op::Min:
  case Op::Max:
    return extreme(a, b, op == Op::Max);
  default:
    throw std::logic_error("not an arithmetic operation on two numbers");
  }
}

Value *Integers::binary(Instruction::BinaryOps opcode, Value *a, Value *b, uint64_t width) {
  if (width > kMaxWidth)
    throw TooWide();
  a = resize(a, width);
  Value *result = builder_.CreateBinOp(opcode, a, resize(b, width));
  return known(result) != nullptr ? constant(*known(result)) : result;
}

Value *Integers::extreme(Value *a, Value *b, bool greatest) {
  if (known(a) != nullptr && known(b) != nullptr)
    return greatest ? select(less(a, b), b, a) : select(less(a, b), a, b);
  const unsigned width = std::max(widthOf(a), widthOf(b));
  a = resize(a, width);
  return builder_.CreateBinaryIntrinsic(greatest ? llvm::Intrinsic::smax : llvm::Intrinsic::smin, a,
                                        resize(b, width));
}

Value *Integers::divide(Value *a, Value *b, bool wantRemainder) {
  if (const APInt *divisor = known(b);
      divisor != nullptr && divisor->isStrictlyPositive() && divisor->isPowerOf2()) {
    // A shift rounds down, so a negative number is first moved towards zero.
    Value *bias = select(less(a, constant(0)), constant(*divisor - 1), constant(0));
    Value *moved = apply(Op::Add, a, bias);
    if (!wantRemainder)
      return shiftRight(moved, constant(divisor->logBase2()));
    return apply(Op::Subtract, apply(Op::BitAnd, moved, constant(*divisor - 1)), bias);
  }
  Value *byZero = equal(b, constant(0));
  Value *divisor = apply(Op::BitOr, b, wrap(byZero, 1, false));
  Value *result = binary(wantRemainder ? Instruction::SRem : Instruction::SDiv, a, divisor,
                         std::max(widthOf(a) + 1, widthOf(divisor)));
  return select(byZero, wantRemainder ? a : constant(0), result);
}

/// The low bits of a shift's amount, or 0 if that is negative.
Value *Integers::lowAmount(Value *amount, unsigned bits) {
  Value *negative = less(amount, constant(0));
  return select(negative, constant(0), wrap(amount, bits, false));
}

Value *Integers::shiftLeft(Value *value, Value *amount, unsigned used) {
  Value *limit = constant(frontend::kMaxShift);
  if (known(amount) != nullptr) {
    amount = extreme(extreme(amount, constant(0), true), limit, false);
    const uint64_t distance = known(amount)->getZExtValue();
    cuts_ += distance >= used;
    if (distance == 0 || distance >= used)
      return distance == 0 ? value : constant(0);
    return binary(Instruction::Shl, value, amount, widthOf(value) + distance);
  }
  // A masked amount is no wider than its mask.
  if (auto *masked = llvm::dyn_cast<llvm::BinaryOperator>(amount);
      masked != nullptr && masked->getOpcode() == Instruction::And)
    for (const Value *mask : masked->operand_values())
      if (known(mask) != nullptr && !known(mask)->isNegative())
        amount = resize(amount, known(mask)->getSignificantBits());
  const unsigned allBits = std::max(widthOf(amount) - 1, 1U);
  unsigned bits = std::min(allBits, std::max(llvm::Log2_32_Ceil(used), 1U));
  if (bits > llvm::Log2_32(frontend::kMaxShift)) {
    bits = llvm::Log2_32(frontend::kMaxShift) + 1;
    amount = extreme(amount, limit, false);
  }
  cuts_ += bits < allBits;
  const int64_t longest = (int64_t{1} << bits) - 1;
  Value *shifted =
      binary(Instruction::Shl, value, lowAmount(amount, bits), widthOf(value) + longest + 1);
  return bits == allBits ? shifted : select(less(constant(longest), amount), constant(0), shifted);
}

Value *Integers::shiftRight(Value *value, Value *amount) {
  const unsigned width = widthOf(value);
  if (known(amount) != nullptr) {
    amount = extreme(extreme(amount, constant(0), true), constant(width - 1), false);
    return known(amount)->isZero() ? value : binary(Instruction::AShr, value, amount, width);
  }
  // An unsigned value's sign bit needs no level of its own: past its bits, the result is the sign.
  const unsigned bits = std::max(llvm::Log2_32_Ceil(std::max(width - 1, 1U)), 1U);
  const int64_t longest = (int64_t{1} << bits) - 1;
  Value *shifted = binary(Instruction::AShr, value, lowAmount(amount, bits), longest + 2);
  Value *sign = less(value, constant(0));
  return select(less(constant(longest), amount), sign, shifted);
}

} // namespace wavegate::grid
