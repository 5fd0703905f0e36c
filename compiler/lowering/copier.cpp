#include "compiler/lowering/copier.h"

#include "compiler/ir/relation.h"
#include "compiler/lowering/loop_nest.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Support/SaveAndRestore.h>

namespace wavegate::lowering {
namespace {

using frontend::Op;
using llvm::Instruction;
using plan::Affine;

bool isZero(const Value *value) {
  const llvm::APInt *number = Integers::known(value);
  return number != nullptr && number->isZero();
}

/// At a position such as `N % 2`, the remainders in the pass's own formulas often cancel. Only isl
/// sees that, and it is too slow to ask at every position.
bool hasRemainderOfSizes(std::span<const plan::Formula> position, const grid::Unit &unit) {
  return llvm::any_of(position, [&](const plan::Formula &index) {
    return index.affine() == nullptr && index.variablesFrom(unit.sizes.size()) == 0;
  });
}

std::optional<grid::Region> whereHoldsWithoutStrides(Body &body, const Value *condition) {
  const std::optional<grid::Region> exact =
      grid::whereNotZero(body.publics.formula(condition), body.region);
  if (!exact)
    return std::nullopt;
  const grid::Region plain = (exact->withoutStrides() & body.region).merged();
  return exact->contains(plain) ? std::optional(plain) : std::nullopt;
}

Value *withoutRemainders(Body &body, Value *index) {
  const plan::Formula formula = body.publics.formula(index);
  const auto affine =
      formula.affine() != nullptr ? std::nullopt : grid::affineWithin({&formula, 1}, body.region);
  return affine ? body.valueOf(affine->front()) : index;
}

} // namespace

Copier::Pass &Copier::passOf(const Equation &equation, const Values &position) {
  Body &body = reader_.body();
  std::vector<plan::Formula> formulas;
  std::vector<Affine> indices;
  for (const Value *index : position)
    if (const Affine *affine = formulas.emplace_back(body.publics.formula(index)).affine())
      indices.push_back(*affine);
  const bool isCollapsed = equation.collapsed != 0;
  Pass &pass = passes_[{equation.body, isCollapsed, formulas}];
  if (pass.body == nullptr)
    pass = {equation.body, position, std::move(formulas),
            indices.size() == position.size() ? std::optional(body.unit.at(indices)) : std::nullopt,
            isCollapsed};
  return pass;
}

Value *Copier::compute(const Equation &equation, const Values &position) {
  Pass &pass = passOf(equation, position);
  // Nothing needs itself, so one of the guards on the way here does not hold.
  const auto [open, isNew] = open_->emplace(&equation, pass.formulas);
  if (!isNew)
    return reader_.integers().constant(0);
  const auto close = llvm::make_scope_exit([this, entry = open] { open_->erase(entry); });
  const auto shared = equation.body->shared.find(equation.value);
  const bool isShared =
      shared != equation.body->shared.end() && shared->second.equation == &equation;
  return isShared ? copyOwn(pass, equation.value) : copy(pass, equation.value);
}

std::vector<std::pair<const Value *, Value *>> Copier::readsAt(const Equation &equation,
                                                               const Values &position) {
  return passOf(equation, position).reads;
}

Value *Copier::copy(Pass &pass, Value *value) {
  if (llvm::isa<llvm::Constant>(value))
    return value;
  if (Value *known = pass.copies.lookup(value))
    return known;
  // A collapsed pass stands outside the loop's own, where shared values are not kept.
  const auto shared = pass.isCollapsed ? pass.body->shared.end() : pass.body->shared.find(value);
  if (shared == pass.body->shared.end())
    return copyOwn(pass, value);
  Value *copied = copyPlaceholder(pass, shared->second);
  return pass.copies[value] = copied;
}

Value *Copier::copyOwn(Pass &pass, Value *value) {
  if (Value *known = pass.copies.lookup(value))
    return known;
  LoopBody &body = *pass.body;
  Value *copied = nullptr;
  if (const Placeholder *placeholder = body.placeholderOf(value)) {
    copied = copyPlaceholder(pass, *placeholder);
    if (placeholder->kind == Placeholder::Kind::Alias)
      pass.reads.emplace_back(value, copied);
  } else if (const std::optional<Affine> affine =
                 body.publics.isPublic(value) ? body.publics.affine(value) : std::nullopt) {
    copied = copyAffine(pass, *affine);
  } else {
    const AtLine here(reader_.body(), grid::lineOf(value));
    copied = copyInstruction(pass, *llvm::cast<Instruction>(value));
  }
  pass.copies[value] = copied;
  copyNarrowings(pass, value, copied);
  return copied;
}

/// Exactly, since a position may lie outside what the body's own widths hold.
Value *Copier::copyAffine(const Pass &pass, const Affine &affine) {
  Body &body = reader_.body();
  if (pass.variables)
    return body.valueOf(affine.substitute(*pass.variables));
  return body.valueAt(affine, pass.position);
}

Value *Copier::decide(Pass &pass, Value *condition) {
  Value *copied = reader_.integers().truth(copy(pass, condition));
  Body &body = reader_.body();
  if (Integers::known(copied) != nullptr || !body.publics.isPublic(copied))
    return copied;
  std::optional<grid::Region> holds = body.publics.region(copied, body.region);
  if (!holds && hasRemainderOfSizes(pass.formulas, body.unit))
    holds = whereHoldsWithoutStrides(body, copied);
  if (!holds)
    return copied;
  if (holds->empty() || holds->contains(body.region))
    return pass.copies[condition] = body.integers.constant(holds->empty() ? 0 : -1);
  if (reader_.slot() != nullptr && reader_.slot()->maySplit &&
      !pass.body->unsplit.contains(condition))
    throw Split{*holds};
  return copied;
}

Value *Copier::copyInstruction(Pass &pass, Instruction &instruction) {
  Integers &integers = reader_.integers();
  const auto operand = [&](unsigned k) { return copy(pass, instruction.getOperand(k)); };
  switch (instruction.getOpcode()) {
  case Instruction::SExt:
    return operand(0);
  case Instruction::ICmp: {
    Value *first = operand(0);
    return integers.apply(llvm::cast<llvm::ICmpInst>(instruction).isEquality() ? Op::Equal
                                                                               : Op::Less,
                          first, operand(1));
  }
  case Instruction::Select: {
    // A public condition is decided as a whole, where it is used.
    Value *condition =
        Integers::widthOf(&instruction) == 1 && pass.body->publics.isPublic(&instruction)
            ? integers.truth(operand(0))
            : decide(pass, instruction.getOperand(0));
    if (Integers::known(condition) != nullptr)
      return operand(isZero(condition) ? 2 : 1);
    Value *ifTrue = operand(1);
    return reader_.selectFreely(condition, ifTrue, operand(2));
  }
  case Instruction::Xor:
    if (isZero(operand(0)) || isZero(operand(1)))
      return operand(isZero(operand(0)) ? 1 : 0);
    break;
  default:
    break;
  }
  llvm::SmallVector<llvm::Constant *, 4> constants;
  for (Value *part : instruction.operand_values()) {
    Value *copied = copy(pass, part);
    if (llvm::isa<llvm::ConstantInt>(copied))
      copied = integers.resize(copied, Integers::widthOf(part));
    if (auto *constant = llvm::dyn_cast<llvm::Constant>(copied))
      constants.push_back(constant);
  }
  const grid::Unit &unit = reader_.body().unit;
  if (constants.size() == instruction.getNumOperands() &&
      !llvm::isa<llvm::FreezeInst>(instruction)) {
    if (const grid::Role *table = unit.roleOf(&instruction, grid::Role::Kind::Lookup)) {
      const plan::Table &entries = unit.tables[table->number].entries;
      const llvm::APInt &entry = *Integers::known(constants[0]);
      return integers.constant(entry.ult(entries.size()) ? entries[entry.getZExtValue()] : 0);
    }
    if (const llvm::Constant *folded =
            llvm::ConstantFoldInstOperands(&instruction, constants, unit.module.getDataLayout());
        llvm::isa_and_nonnull<llvm::ConstantInt>(folded))
      return integers.constant(*Integers::known(folded));
  }
  return reader_.body().copy(
      &instruction, [&](const Value *part) { return copy(pass, const_cast<Value *>(part)); });
}

Value *Copier::copyPlaceholder(Pass &pass, const Placeholder &placeholder) {
  using Kind = Placeholder::Kind;
  Integers &integers = reader_.integers();
  if (placeholder.kind == Kind::Pending)
    throw std::logic_error("a value of a loop has no source");
  if (placeholder.kind == Kind::Alias)
    return copy(pass, placeholder.value);
  if (placeholder.kind == Kind::Scalar)
    return reader_.import(placeholder.value, reader_.context().entry->body());
  Value *guard =
      placeholder.guard == nullptr ? integers.constant(-1) : decide(pass, placeholder.guard);
  if (isZero(guard))
    return guard;
  Values position;
  for (Value *index : placeholder.position) {
    Value *copied = copy(pass, index);
    if (!reader_.body().publics.isPublic(copied))
      throw CannotRoll{"its subscripts need numbers of over 64 bits"};
    if (hasRemainderOfSizes(pass.formulas, reader_.body().unit))
      copied = withoutRemainders(reader_.body(), copied);
    position.push_back(reader_.simplifiedIndex(copied));
  }
  if (placeholder.kind == Kind::Element)
    return copyElement(placeholder, position);
  const auto fetch = [&](Copier &copier) {
    return placeholder.kind == Kind::Wire
               ? reader_.readStored(placeholder.store, position, pass.body->where)
               : copier.read(*placeholder.equation, position);
  };
  if (Integers::known(guard) != nullptr)
    return fetch(*this);
  if (placeholder.kind == Kind::Equation && findsHere_ && placeholder.isOfSamePass(*pass.body))
    if (const std::optional<Values> own = findsHere_(*placeholder.equation, position))
      return compute(*placeholder.equation, *own);
  // What is copied under a guard holds only there, so nothing else may share it.
  Copier guarded(reader_, findsHere_);
  guarded.open_ = open_;
  bool never = false;
  const llvm::SaveAndRestore maySplit(reader_.slot() == nullptr ? never : reader_.slot()->maySplit,
                                      false);
  Value *found = integers.constant(0);
  reader_.branch(guard, [&] { found = fetch(guarded); }, [] {});
  return found;
}

Value *Copier::copyElement(const Placeholder &placeholder, const Values &position) {
  const CapturedArray &array = *placeholder.array;
  Body &body = reader_.body();
  if (reader_.slot() != nullptr && !llvm::all_of(position, Integers::known))
    return reader_.slot()
        ->captures->from(body.unit.entry)
        .element(placeholder.array, position, body);
  Integers &integers = body.integers;
  Value *number = integers.constant(0);
  Value *isInside = integers.constant(-1);
  for (const auto [index, extent] : llvm::zip_equal(position, array.extents)) {
    number = integers.apply(Op::Add,
                            integers.apply(Op::Multiply, number, integers.constant(extent)), index);
    isInside = integers.both(isInside, integers.isBelow(index, integers.constant(extent)));
  }
  Value *found = integers.constant(0);
  if (isZero(isInside))
    return found;
  if (const llvm::APInt *known = Integers::known(number);
      known != nullptr && Integers::known(isInside))
    return reader_.import(array.cells[known->getZExtValue()], reader_.context().entry->body());
  for (size_t i = 0; i < array.cells.size(); ++i)
    found = integers.select(integers.equal(number, integers.constant(i)), array.cells[i], found);
  return integers.select(isInside, found, integers.constant(0));
}

Value *Copier::read(const Equation &equation, const Values &position) {
  if (equation.isCopied)
    return compute(equation, position);
  if (const std::optional<Values> own = findsHere_ ? findsHere_(equation, position) : std::nullopt)
    return compute(equation, *own);
  Values address;
  for (const Affine &index : equation.address)
    address.push_back(reader_.simplifiedIndex(reader_.body().valueAt(index, position)));
  return reader_.readStored(equation.store.value(), address, equation.body->where);
}

void Copier::copyNarrowings(Pass &pass, const Value *value, Value *copied) {
  const auto [first, last] = pass.body->narrowingsOf.equal_range(value);
  for (const size_t number : llvm::make_second_range(llvm::make_range(first, last))) {
    grid::Narrowing narrowing = pass.body->narrowings[number];
    narrowing.value = copied;
    for (const grid::Condition &condition : std::exchange(narrowing.conditions, {}))
      if (Value *test = pass.copies.lookup(condition.value);
          test != nullptr && Integers::known(test) == nullptr && Integers::widthOf(test) == 1)
        narrowing.conditions.push_back({test, condition.holds});
    reader_.body().narrowings.push_back(std::move(narrowing));
  }
}

} // namespace wavegate::lowering
