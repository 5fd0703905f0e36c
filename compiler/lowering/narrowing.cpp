// Storing keeps the low bits. In and near a grid the others must be idle, unless a wrap is meant.
#include "compiler/frontend/wraps.h"
#include "compiler/lowering/lowerer.h"

#include <llvm/IR/PatternMatch.h>

namespace wavegate::lowering {
namespace {

using frontend::Op;
using Concern = grid::Narrowing::Concern;

/// A probe computes this many bits beyond a suspect store's, to see whether any is set.
constexpr unsigned kProbedBits = 512;

/// The least and the greatest number of a type.
std::array<Value *, 2> endsOf(int64_t bits, bool isSigned, Integers &integers) {
  const llvm::APInt most = llvm::APInt::getLowBitsSet(bits + 1, isSigned ? bits - 1 : bits);
  return {integers.constant(isSigned ? ~most : llvm::APInt(1, 0)), integers.constant(most)};
}

grid::Narrowing narrowingTo(const Type &type, frontend::SourceRange where, Concern concern) {
  const bool isOnlyBits = type.kind == Type::Kind::Boolean || type.cells > 1;
  return {nullptr, type.bits, type.isSigned || isOnlyBits, where, concern, isOnlyBits};
}

} // namespace

// In a rolled loop, a grid that comes later has run in the pass before.
bool Lowerer::mayReadWires() const {
  return context_.hasGrids || (loopBody() != nullptr && context_.program.entry->reachesGrid);
}

bool Lowerer::isExtremeTerm() const {
  return slot_ != nullptr && loopBody() == nullptr && context_.unit.grids[slot_->grid].terms;
}

Concern Lowerer::concernHere() const {
  if (!mayReadWires() || (slot_ != nullptr && slot_->isTrial && context_.probe == nullptr))
    return Concern::None;
  if (slot_ != nullptr && slot_->owner == frame_->function)
    return Concern::Always;
  // The standard library says of each function what it gives for a result that does not fit.
  return frame_->function->isStandard ? Concern::None : Concern::FromWires;
}

bool Lowerer::watchesWraps() const { return concernHere() != Concern::None || isExtremeTerm(); }

Value *Lowerer::stored(const Expr &expr, const Type &type, frontend::SourceRange where) {
  if (!watchesWraps())
    return integers_.wrap(scalar(expr, type.bits), type.bits, type.isSigned);
  return narrow(narrowingOf(expr, type, where));
}

grid::Narrowing Lowerer::narrowingOf(const Expr &expr, const Type &type,
                                     frontend::SourceRange where) {
  grid::Narrowing narrowing =
      narrowingTo(type, where, frontend::isMeantToWrap(expr, type) ? Concern::None : concernHere());
  const bool isProbed = context_.probe != nullptr && context_.probe->suspects.contains(where);
  const size_t cuts = integers_.cuts();
  narrowing.value = scalar(expr, type.bits + (isProbed ? kProbedBits : 0));
  narrowing.isCutShort = context_.probe == nullptr && integers_.cuts() > cuts;
  return narrowing;
}

void Lowerer::narrowCells(const Place &source, const Place &copy, frontend::SourceRange where) {
  for (int64_t cell = 0; cell < std::min(source.type->cells, copy.type->cells); ++cell) {
    const Type &from = source.type->cellType(cell);
    const Type &to = copy.type->cellType(cell);
    if (from.bits != to.bits)
      return;
    if (from.isSigned == to.isSigned || from.kind == Type::Kind::Boolean)
      continue;
    grid::Narrowing narrowing = narrowingTo(to, where, concernHere());
    narrowing.fit = grid::Fit::Cell;
    narrowing.value = memory_.load(source, cell);
    Value *low = narrow(std::move(narrowing));
    if (context_.probe != nullptr)
      memory_.store(copy, cell, low);
  }
}

Value *Lowerer::narrow(Value *value, const Type &type, frontend::SourceRange where) {
  grid::Narrowing narrowing = narrowingTo(type, where, concernHere());
  narrowing.value = value;
  return narrow(std::move(narrowing));
}

Value *Lowerer::narrow(grid::Narrowing narrowing) {
  Value *value = narrowing.value;
  Value *low = integers_.wrap(value, narrowing.bits, narrowing.isSigned);
  if ((low == value && !narrowing.isCutShort) || !watchesWraps())
    return low;
  const bool isChecked =
      context_.probe == nullptr ||
      (context_.probe->suspects.contains(narrowing.where) && (slot_ == nullptr || !slot_->isTrial));
  if (body_.publics.isPublic(value)) {
    // A public wire's code is never analysed.
    if (isChecked && (narrowing.concern == Concern::Always ||
                      (narrowing.concern == Concern::FromWires && frame_->takesPublicWire)))
      checkPublic(narrowing);
    if (narrowing.holds(grid::toRange(body_.publics.range(value), 64)))
      return low;
    narrowing.concern = Concern::None;
  } else if (context_.probe != nullptr && narrowing.concern == Concern::Always &&
             !narrowing.takesEitherSign) {
    low = probed(narrowing);
  }
  if (!isChecked)
    narrowing.concern = Concern::None;
  note(std::move(narrowing));
  return low;
}

void Lowerer::note(grid::Narrowing narrowing) {
  for (size_t i = 0; i < path_.size() && narrowing.concern != Concern::None; ++i) {
    // Integers::select() drops an inverse, after which nothing may keep it.
    using namespace llvm::PatternMatch;
    auto [test, truth] = path_[i];
    for (Value *inverted = nullptr; match(test, m_Not(m_Value(inverted))); truth = !truth)
      test = inverted;
    narrowing.conditions.push_back({test, truth});
  }
  body_.narrowings.push_back(std::move(narrowing));
}

Value *Lowerer::liesOutside(Value *value, int64_t bits, bool isSigned) {
  // A public value has no more bits.
  const auto [least, most] =
      endsOf(std::min<int64_t>(bits, isSigned ? 64 : 63), isSigned, integers_);
  Value *isBelow = integers_.less(value, least);
  return integers_.apply(Op::BitOr, isBelow, integers_.less(most, value));
}

void Lowerer::checkPublic(const grid::Narrowing &narrowing) {
  grid::Wraps &wraps = context_.unit.publicWraps;
  grid::Wrap wrap{narrowing.bits, narrowing.isSigned, narrowing.fit};
  Value *value = narrowing.value;
  if (!narrowing.isCutShort) {
    if (narrowing.suits(grid::toRange(body_.publics.range(value), 64)) ||
        wraps.contains(narrowing.where))
      return;
    if (const std::optional<plan::Affine> affine = body_.publics.affine(value);
        affine && narrowing.suits(grid::toRange(body_.region.range(*affine), 64)))
      return;
    Value *outside = liesOutside(value, narrowing.bits, narrowing.isSigned);
    if (narrowing.takesEitherSign)
      outside = integers_.both(outside, liesOutside(value, narrowing.bits, false));
    Mishap mishap = mishapIf(outside);
    const grid::Finding finding = exampleOf(mishap, grid::kSearchBudget);
    if (!finding.point && !finding.gaveUp)
      return;
    if (finding.point) {
      const int64_t number = valueAt(value, *finding.point);
      wrap.mayBeNegative = number < 0;
      wrap.example = fmt::format("{}{}", number, describe(*finding.point));
    }
  }
  wraps.emplace(narrowing.where, std::move(wrap));
}

Value *Lowerer::probed(const grid::Narrowing &narrowing) {
  Value *value = narrowing.value;
  const unsigned width = narrowing.bits + (narrowing.isSigned ? 0 : 1);
  if (context_.probe->suspects.contains(narrowing.where)) {
    const grid::Grid &grid = context_.unit.grids[slot_->grid];
    if (loopBody() == nullptr && grid.isLoop && !grid.isSerial && !context_.probe->ordersLoops)
      return integers_.wrap(value, narrowing.bits, narrowing.isSigned);
    const auto [least, most] = endsOf(narrowing.bits, narrowing.isSigned, integers_);
    value = integers_.apply(Op::Max, integers_.apply(Op::Min, value, most), least);
  }
  return integers_.resize(value, std::min(Integers::widthOf(value), width));
}

} // namespace wavegate::lowering
