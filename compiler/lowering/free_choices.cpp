// A choice on a public condition that a class leaves open takes no gates if its arms are reads:
// each is sent outside its store where it does not count, and gives zero there.
#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;

constexpr int kMaxGatedDepth = 256;

bool canGate(Lowerer &slot, const Value *value, int depth) {
  if (slot.body().publics.isPublic(value))
    return true;
  const auto *instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (instruction == nullptr || depth == 0)
    return false;
  const grid::Unit &unit = slot.body().unit;
  if (const grid::Role *read = unit.roleOf(value, grid::Role::Kind::Read)) {
    // A wire that may be read so has no bounds, which a grid of the program needs.
    const grid::Store &store = unit.stores[read->number];
    return !store.layout.shape.empty() &&
           (store.kind != grid::Store::Kind::Wire || store.isOfVariable);
  }
  return (llvm::isa<llvm::CastInst, llvm::FreezeInst>(value) ||
          instruction->getOpcode() == llvm::Instruction::Xor) &&
         llvm::all_of(instruction->operand_values(),
                      [&](const Value *operand) { return canGate(slot, operand, depth - 1); });
}

/// The value where the condition holds, and zero elsewhere.
Value *gate(Lowerer &slot, Value *value, Value *condition) {
  Body &body = slot.body();
  Integers &integers = body.integers;
  if (body.publics.isPublic(value))
    return integers.select(condition, value, integers.constant(0));
  if (const grid::Role *read = body.unit.roleOf(value, grid::Role::Kind::Read)) {
    const auto &call = *llvm::cast<llvm::CallInst>(value);
    Values position(call.arg_begin(), call.arg_end());
    position[0] = integers.select(condition, position[0], integers.constant(plan::kNowhere));
    body.unit.stores[read->number].isReadOutside = true;
    return body.read(read->number, position);
  }
  return body.copy(value, [&](const Value *operand) {
    return gate(slot, const_cast<Value *>(operand), condition);
  });
}

} // namespace

Value *Lowerer::selectFreely(Value *condition, Value *ifTrue, Value *ifFalse) {
  if (slot_ == nullptr || slot_->loop != nullptr || Integers::known(condition) != nullptr ||
      ifTrue == ifFalse || !body_.publics.isPublic(condition) ||
      (body_.publics.isPublic(ifTrue) && body_.publics.isPublic(ifFalse)) ||
      !canGate(*this, ifTrue, kMaxGatedDepth) || !canGate(*this, ifFalse, kMaxGatedDepth))
    return integers_.select(condition, ifTrue, ifFalse);
  Value *first = gate(*this, ifTrue, condition);
  if (const llvm::APInt *other = Integers::known(ifFalse); other != nullptr && other->isZero())
    return first;
  return integers_.apply(Op::BitXor, first, gate(*this, ifFalse, integers_.negation(condition)));
}

Value *Lowerer::chooseFreely(Value *condition, llvm::function_ref<Value *()> ifTrue,
                             llvm::function_ref<Value *()> ifFalse) {
  Value *first = nullptr;
  Value *second = nullptr;
  condition = branch(condition, [&] { first = ifTrue(); }, [&] { second = ifFalse(); });
  if (const llvm::APInt *decided = Integers::known(condition))
    return decided->isZero() ? second : first;
  return first == nullptr || second == nullptr ? nullptr : selectFreely(condition, first, second);
}

} // namespace wavegate::lowering
