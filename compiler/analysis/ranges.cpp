#include "compiler/analysis/ranges.h"

#include <llvm/ADT/APSInt.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>

namespace wavegate::grid {
namespace {

using llvm::APInt;
using llvm::ConstantRange;
using llvm::Instruction;

/// The signed values of `range` at another width, which must hold them.
ConstantRange resized(const ConstantRange &range, unsigned width) {
  if (range.isEmptySet())
    return ConstantRange::getEmpty(width);
  return ConstantRange::getNonEmpty(range.getSignedMin().sextOrTrunc(width),
                                    range.getSignedMax().sextOrTrunc(width) + 1);
}

} // namespace

unsigned magnitudeBits(const ConstantRange &range) {
  return range.isAllNonNegative() ? range.getActiveBits() : range.getMinSignedBits();
}

ConstantRange limited(const ConstantRange &range, int64_t most, bool negated, unsigned shift) {
  if (range.isEmptySet())
    return range;
  const unsigned width = std::max(range.getBitWidth(), 64U + shift) + 1;
  const APInt limit = APInt(64, most, true).sext(width) << shift;
  APInt low = range.getSignedMin().sext(width);
  APInt high = range.getSignedMax().sext(width);
  if (negated)
    low = llvm::APIntOps::smax(low, -limit);
  else
    high = llvm::APIntOps::smin(high, limit);
  return resized(low.sgt(high) ? ConstantRange::getEmpty(width) : ConstantRange(low, high + 1),
                 range.getBitWidth());
}

std::optional<Extreme> asExtreme(const llvm::Value *value) {
  if (const auto *call = llvm::dyn_cast<llvm::MinMaxIntrinsic>(value))
    return Extreme{call->getIntrinsicID() == llvm::Intrinsic::smax,
                   {call->getLHS(), call->getRHS()}};
  const auto *select = llvm::dyn_cast<llvm::SelectInst>(value);
  const auto *less =
      select == nullptr ? nullptr : llvm::dyn_cast<llvm::ICmpInst>(select->getCondition());
  if (less == nullptr || less->getPredicate() != llvm::CmpInst::ICMP_SLT)
    return std::nullopt;
  Extreme extreme{.operands = {select->getTrueValue(), select->getFalseValue()}};
  const auto bare = [&](const llvm::Value *operand) {
    while (const auto *cast = llvm::dyn_cast<llvm::CastInst>(operand))
      operand = extreme.casts.emplace_back(cast)->getOperand(0);
    return operand;
  };
  const auto same = [](const llvm::Value *a, const llvm::Value *b) {
    const auto *first = llvm::dyn_cast<llvm::ConstantInt>(a);
    const auto *second = llvm::dyn_cast<llvm::ConstantInt>(b);
    return a == b || (first != nullptr && second != nullptr &&
                      llvm::APSInt::isSameValue(llvm::APSInt(first->getValue(), false),
                                                llvm::APSInt(second->getValue(), false)));
  };
  const std::array compared = {bare(less->getOperand(0)), bare(less->getOperand(1))};
  const std::array arms = {bare(extreme.operands[0]), bare(extreme.operands[1])};
  extreme.isGreatest = same(arms[0], compared[1]) && same(arms[1], compared[0]);
  if (extreme.isGreatest || (same(arms[0], compared[0]) && same(arms[1], compared[1])))
    return extreme;
  return std::nullopt;
}

ConstantRange Ranges::of(const llvm::Value *value) const {
  if (const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(value))
    return {constant->getValue()};
  return ranges_.at(value);
}

void Ranges::set(const llvm::Value *value, ConstantRange range) {
  if (const auto found = ranges_.find(value); found != ranges_.end())
    found->second = std::move(range);
  else
    ranges_.try_emplace(value, std::move(range));
}

void Ranges::setIndices(const llvm::Function &function, std::span<const plan::Interval> box) {
  for (const llvm::Argument &index : function.args())
    set(&index, toRange(box[index.getArgNo()], index.getType()->getIntegerBitWidth()));
}

void Ranges::update(const Instruction &instruction) {
  if (!instruction.getType()->isVoidTy())
    set(&instruction, compute(instruction));
}

bool Ranges::isExact(const Instruction &instruction) const {
  const unsigned width = instruction.getType()->getIntegerBitWidth();
  const ConstantRange left = of(instruction.getOperand(0));
  const auto right = [&] { return of(instruction.getOperand(1)); };
  constexpr auto kNever = ConstantRange::OverflowResult::NeverOverflows;
  switch (instruction.getOpcode()) {
  case Instruction::SExt:
    return true;
  case Instruction::ZExt:
    return left.isAllNonNegative();
  case Instruction::Trunc:
    return left.getMinSignedBits() <= width;
  case Instruction::Add:
    return left.signedAddMayOverflow(right()) == kNever;
  case Instruction::Sub:
    return left.signedSubMayOverflow(right()) == kNever;
  case Instruction::Mul:
    return left.getMinSignedBits() + right().getMinSignedBits() <= width;
  case Instruction::Shl:
    return left.getMinSignedBits() + right().getUnsignedMax().getLimitedValue(width) <= width;
  default:
    return false;
  }
}

ConstantRange Ranges::compute(const Instruction &instruction) const {
  const unsigned width = instruction.getType()->getIntegerBitWidth();
  if (const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction))
    return ofCall(*call);
  if (const auto *operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction))
    return ofBinary(*operation);
  const ConstantRange first = of(instruction.getOperand(0));
  if (first.isEmptySet())
    return ConstantRange::getEmpty(width);
  if (const auto *cast = llvm::dyn_cast<llvm::CastInst>(&instruction))
    return isExact(*cast) ? resized(first, width) : first.castOp(cast->getOpcode(), width);
  if (const auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) {
    const ConstantRange second = of(comparison->getOperand(1));
    if (first.icmp(comparison->getPredicate(), second))
      return {APInt(1, 1)};
    return first.icmp(comparison->getInversePredicate(), second) ? ConstantRange(APInt(1, 0))
                                                                 : ConstantRange::getFull(1);
  }
  const auto &select = llvm::cast<llvm::SelectInst>(instruction);
  if (const APInt *known = first.getSingleElement())
    return ofArm(select, known->isOne());
  return ofArm(select, true).unionWith(ofArm(select, false), ConstantRange::Signed);
}

ConstantRange Ranges::ofCall(const llvm::CallInst &call) const {
  if (const Role *role = unit_->roleOf(&call)) {
    if (role->kind == Role::Kind::Read)
      return unit_->stores[role->number].range;
    if (role->kind == Role::Kind::Lookup)
      return unit_->tables[role->number].range;
    return toRange({0, unit_->sizes[role->number].max}, call.getType()->getIntegerBitWidth());
  }
  return ConstantRange::intrinsic(call.getIntrinsicID(),
                                  {of(call.getArgOperand(0)), of(call.getArgOperand(1))});
}

ConstantRange Ranges::ofBinary(const llvm::BinaryOperator &operation) const {
  const ConstantRange left = of(operation.getOperand(0));
  const ConstantRange right = of(operation.getOperand(1));
  const unsigned width = left.getBitWidth();
  if (left.isEmptySet() || right.isEmptySet())
    return ConstantRange::getEmpty(width);
  // ConstantRange shifts and masks as if numbers were unsigned, and so loses small negative ones.
  if (operation.getOpcode() == Instruction::Shl && isExact(operation)) {
    const APInt most = right.getUnsignedMax();
    const APInt least = right.getUnsignedMin();
    const APInt low = left.getSignedMin();
    const APInt high = left.getSignedMax();
    return ConstantRange::getNonEmpty(low << (low.isNegative() ? most : least),
                                      (high << (high.isNegative() ? least : most)) + 1);
  }
  if (operation.getOpcode() == Instruction::Shl)
    return ConstantRange::getFull(width);
  // A square is not negative.
  if (operation.getOpcode() == Instruction::Mul &&
      operation.getOperand(0) == operation.getOperand(1) && isExact(operation))
    return left.abs().multiply(left.abs());
  ConstantRange result = left.binaryOp(operation.getOpcode(), right);
  if (!operation.isBitwiseLogicOp())
    return result;
  const unsigned bits = std::max(left.getMinSignedBits(), right.getMinSignedBits());
  return result.intersectWith(resized(ConstantRange::getFull(bits), width), ConstantRange::Signed);
}

/// An arm that is itself compared is bounded by the other side: `if (a < b) least = a`.
ConstantRange Ranges::ofArm(const llvm::SelectInst &select, bool taken) const {
  const llvm::Value *arm = taken ? select.getTrueValue() : select.getFalseValue();
  ConstantRange range = of(arm);
  const auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(select.getCondition());
  if (comparison == nullptr)
    return range;
  auto predicate = taken ? comparison->getPredicate() : comparison->getInversePredicate();
  for (const unsigned side : {0, 1}) {
    const llvm::Value *compared = comparison->getOperand(side);
    if (withoutExactCasts(compared) == withoutExactCasts(arm)) {
      const ConstantRange allowed =
          ConstantRange::makeAllowedICmpRegion(predicate, of(comparison->getOperand(1 - side)))
              .intersectWith(of(compared), ConstantRange::Signed);
      if (allowed.getMinSignedBits() <= range.getBitWidth())
        return range.intersectWith(resized(allowed, range.getBitWidth()), ConstantRange::Signed);
    }
    predicate = llvm::ICmpInst::getSwappedPredicate(predicate);
  }
  return range;
}

std::optional<Extreme> Ranges::asExactExtreme(const llvm::Value *value) const {
  std::optional<Extreme> extreme = asExtreme(value);
  const auto keepsValue = [&](const Instruction *cast) { return isExact(*cast); };
  return extreme && llvm::all_of(extreme->casts, keepsValue) ? extreme : std::nullopt;
}

const llvm::Value *Ranges::withoutExactCasts(const llvm::Value *value) const {
  for (const auto *cast = llvm::dyn_cast<llvm::CastInst>(value); cast != nullptr && isExact(*cast);
       cast = llvm::dyn_cast<llvm::CastInst>(value))
    value = cast->getOperand(0);
  return value;
}

Ranges rangesOfEntry(const Unit &unit, const llvm::Function &entry) {
  Ranges ranges(unit);
  for (const Instruction &instruction : entry.front())
    ranges.update(instruction);
  return ranges;
}

} // namespace wavegate::grid
