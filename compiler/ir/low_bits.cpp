#include "compiler/ir/low_bits.h"

#include "compiler/ir/integers.h"

#include <llvm/ADT/MapVector.h>

namespace wavegate::grid {
namespace {

std::pair<Value *, Value *> factorsAt(const llvm::Instruction &product, unsigned bits) {
  return std::minmax({bareAt(product.getOperand(0), bits), bareAt(product.getOperand(1), bits)},
                     std::less());
}

/// Whatever lies under its operands' casts must come before `place`.
void moveWithCasts(llvm::Instruction &instruction, llvm::Instruction &place) {
  if (instruction.comesBefore(&place))
    return;
  for (Value *operand : instruction.operand_values())
    if (auto *cast = llvm::dyn_cast<llvm::CastInst>(operand))
      moveWithCasts(*cast, place);
  instruction.moveBefore(&place);
}

} // namespace

Value *bareAt(Value *value, unsigned bits) {
  for (auto *cast = llvm::dyn_cast<llvm::CastInst>(value); cast != nullptr;
       cast = llvm::dyn_cast<llvm::CastInst>(value)) {
    if (!llvm::isa<llvm::SExtInst>(cast) &&
        std::min(Integers::widthOf(cast), Integers::widthOf(cast->getOperand(0))) < bits)
      break;
    value = cast->getOperand(0);
  }
  return value;
}

void shareProducts(llvm::Function &function) {
  llvm::MapVector<std::pair<Value *, Value *>, llvm::SmallVector<llvm::Instruction *, 1>> byFactors;
  for (llvm::Instruction &instruction : function.front())
    if (instruction.getOpcode() == llvm::Instruction::Mul &&
        llvm::none_of(instruction.operand_values(), llvm::IsaPred<llvm::Constant>))
      byFactors[factorsAt(instruction, 0)].push_back(&instruction);
  for (const auto &[factors, products] : byFactors) {
    llvm::Instruction *widest = *std::ranges::max_element(products, {}, Integers::widthOf);
    for (llvm::Instruction *product : products) {
      const unsigned bits = Integers::widthOf(product);
      if (bits == Integers::widthOf(widest) ||
          factorsAt(*product, bits) != factorsAt(*widest, bits))
        continue;
      moveWithCasts(*widest, *product);
      product->replaceAllUsesWith(
          llvm::IRBuilder<>(product).CreateTrunc(widest, product->getType()));
    }
  }
}

} // namespace wavegate::grid
