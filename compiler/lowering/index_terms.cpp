#include "compiler/lowering/index_terms.h"

namespace wavegate::lowering {

IndexTerms splitIndex(grid::Integers &integers, llvm::Value *index,
                      llvm::function_ref<bool(llvm::Value *)> isOffset) {
  using frontend::Op;
  // An index may be the end of a long chain of sums, which is not worth taking apart.
  constexpr unsigned kMaxSums = 8;
  IndexTerms terms{};
  unsigned sums = 0;
  for (llvm::SmallVector<IndexTerm> pending = {{index, false}}; !pending.empty();) {
    IndexTerm term = pending.pop_back_val();
    while (const auto *extension = llvm::dyn_cast<llvm::SExtInst>(term.value))
      term.value = extension->getOperand(0);
    const auto *sum = llvm::dyn_cast<llvm::BinaryOperator>(term.value);
    const bool subtracts = sum != nullptr && sum->getOpcode() == llvm::Instruction::Sub;
    if (isOffset(term.value)) {
      terms.offsets.push_back(term);
    } else if (sum != nullptr && (subtracts || sum->getOpcode() == llvm::Instruction::Add) &&
               ++sums <= kMaxSums) {
      pending.push_back({sum->getOperand(1), term.isSubtracted != subtracts});
      pending.push_back({sum->getOperand(0), term.isSubtracted});
    } else if (terms.amount.value == nullptr) {
      terms.amount = term;
    } else {
      terms.amount.value =
          integers.apply(term.isSubtracted == terms.amount.isSubtracted ? Op::Add : Op::Subtract,
                         terms.amount.value, term.value);
    }
  }
  // Public terms may have a sum that is too wide to be public.
  return terms.amount.value != nullptr ? terms : IndexTerms{{}, {index, false}};
}

AmountBits AmountBits::of(const grid::Unit &unit, const llvm::Value *value) {
  if (const auto *extension = llvm::dyn_cast<llvm::ZExtInst>(value))
    return {grid::Integers::widthOf(extension->getOperand(0)), false};
  const unsigned width = grid::Integers::widthOf(value);
  const grid::Role *read = unit.roleOf(value, grid::Role::Kind::Read);
  const bool isSigned = read == nullptr || !unit.stores[read->number].declared.isAllNonNegative();
  return {isSigned ? width : width - 1, isSigned};
}

} // namespace wavegate::lowering
