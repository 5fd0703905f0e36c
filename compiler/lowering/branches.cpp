// Conditions: which side can run where, and what then guards its reads.
#include "compiler/ir/low_bits.h"
#include "compiler/ir/relation.h"
#include "compiler/lowering/nest_periods.h"

#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/SaveAndRestore.h>

namespace wavegate::lowering {

using frontend::Op;

bool Lowerer::isIn(const grid::Region &part) const {
  const grid::Region holds = body_.region & part;
  if (!holds.empty() && !(body_.region - holds).empty())
    throw Split{holds};
  return !holds.empty();
}

std::optional<plan::Affine> Lowerer::affineOf(Value *value) {
  std::optional<grid::Region> part;
  std::optional<plan::Affine> affine = body_.publics.affineIn(value, body_.region, part);
  if (part && slot_ != nullptr && slot_->maySplit)
    throw Split{*part};
  return affine;
}

Value *Lowerer::simplifiedIndex(Value *value) {
  if (Integers::known(value) != nullptr || body_.publics.affine(value))
    return value;
  const std::optional<plan::Affine> affine = affineOf(value);
  return affine ? body_.valueOf(*affine) : value;
}

Value *Lowerer::merge(Value *condition, Value *ifTrue, Value *ifFalse, Value *before,
                      const Type &type) {
  constexpr size_t kRecentStores = 1024;
  if (!watchesWraps())
    return integers_.merge(condition, ifTrue, ifFalse, before, type);
  if (loopBody() != nullptr)
    return integers_.select(condition, ifTrue, ifFalse);
  Value *merged = integers_.merge(condition, ifTrue, ifFalse, before, type);
  // Under the conditions of its store, an arm that has gone into one sum is that sum.
  for (Value *arm : {ifTrue, ifFalse}) {
    if (arm == merged || arm == before || llvm::isa<llvm::SelectInst>(merged) ||
        !arm->use_empty() || Integers::known(arm) != nullptr)
      continue;
    const Value *stored = grid::bareAt(arm, type.bits);
    for (grid::Narrowing &narrowing :
         llvm::MutableArrayRef(body_.narrowings).take_back(kRecentStores))
      if (narrowing.value == stored && narrowing.concern == grid::Narrowing::Concern::FromWires)
        narrowing.value = grid::bareAt(merged, type.bits);
  }
  return merged;
}

/// A public condition that must hold for this one to be `truth`, as `s >= w` must for
/// `s >= w && secret`. It guards reads as it would alone.
Value *Lowerer::impliedBy(Value *condition, bool truth, unsigned depth) {
  using namespace llvm::PatternMatch;
  if (body_.publics.isPublic(condition))
    return truth ? condition : integers_.negation(condition);
  Value *a = nullptr;
  Value *b = nullptr;
  if (match(condition, m_Not(m_Value(a))))
    return impliedBy(a, !truth, depth);
  auto *choice = llvm::dyn_cast<llvm::SelectInst>(condition);
  if (depth == 0 ||
      (choice == nullptr &&
       !match(condition, m_CombineOr(m_And(m_Value(a), m_Value(b)), m_Or(m_Value(a), m_Value(b))))))
    return integers_.constant(-1);
  const auto join = [&](bool needsBoth, Value *first, Value *second) {
    if (const llvm::APInt *known = Integers::known(first))
      return known->isZero() == needsBoth ? first : second;
    if (const llvm::APInt *known = Integers::known(second))
      return known->isZero() == needsBoth ? second : first;
    return integers_.apply(needsBoth ? Op::BitAnd : Op::BitOr, first, second);
  };
  if (choice == nullptr) {
    Value *first = impliedBy(a, truth, depth - 1);
    return join(match(condition, m_And(m_Value(), m_Value())) == truth, first,
                impliedBy(b, truth, depth - 1));
  }
  const auto through = [&](Value *arm, bool taken) {
    Value *inArm = impliedBy(arm, truth, depth - 1);
    return inArm == integers_.constant(0)
               ? inArm
               : join(true, inArm, impliedBy(choice->getCondition(), taken, depth - 1));
  };
  Value *first = through(choice->getTrueValue(), true);
  return join(false, first, through(choice->getFalseValue(), false));
}

Lowerer::Side Lowerer::sideOf(Value *condition, bool truth) {
  Side side{integers_.constant(-1)};
  // With no grid there is no read to guard.
  if (body_.publics.isPublic(condition) || context_.hasGrids || loopBody() != nullptr)
    side.guard = impliedBy(condition, truth);
  if (side.guard != integers_.constant(-1))
    side.region = body_.publics.region(side.guard, body_.region);
  if (side.guard != integers_.constant(-1) && !side.region && loopBody() != nullptr &&
      loopBody()->takesPeriods) {
    const std::optional<grid::Region> holds =
        grid::whereNotZero(body_.publics.formula(side.guard), body_.region);
    if (holds && (holds->empty() || holds->contains(body_.region)))
      side.region = holds->empty() ? *holds : body_.region;
  }
  return side;
}

Value *Lowerer::branch(Value *condition, Code ifTrue, Code ifFalse) {
  if (const llvm::APInt *decided = Integers::known(condition)) {
    (decided->isZero() ? ifFalse : ifTrue)();
    return condition;
  }
  const Side first = sideOf(condition, true);
  if (first.region && first.region->empty())
    return branch(integers_.constant(0), ifTrue, ifFalse);
  const bool isAffine = first.region && body_.publics.isPublic(condition);
  const Side second = isAffine ? Side{integers_.negation(condition), body_.region - *first.region}
                               : sideOf(condition, false);
  if (second.region && second.region->empty())
    return branch(integers_.constant(-1), ifTrue, ifFalse);
  if (isAffine && slot_ != nullptr && slot_->maySplit)
    throw Split{*first.region};
  const auto take = [&](bool truth) {
    path_.emplace_back(condition, truth);
    runSide(truth ? first : second, truth ? ifTrue : ifFalse);
    path_.pop_back();
  };
  memory_.branch(condition, [&] { take(true); }, [&] { take(false); });
  return condition;
}

void Lowerer::runSide(const Side &side, Code code) {
  if (side.guard == integers_.constant(-1) ||
      (side.region && (body_.region - *side.region).empty()))
    return code();
  const llvm::SaveAndRestore region(body_.region, side.region.value_or(body_.region));
  const llvm::SaveAndRestore guard(body_.guard, integers_.both(body_.guard, side.guard));
  if (loopBody() != nullptr && !side.region)
    watchGuard(*loopBody(), side.guard, code);
  else
    code();
}

} // namespace wavegate::lowering
