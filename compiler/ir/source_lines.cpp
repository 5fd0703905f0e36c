#include "compiler/ir/source_lines.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace wavegate::grid {

SourceLines::SourceLines(llvm::LLVMContext &context)
    : scope_(llvm::DISubprogram::getDistinct(
          context, nullptr, llvm::StringRef(), llvm::StringRef(), nullptr, 0, nullptr, 0, nullptr,
          0, 0, llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagZero, nullptr)) {}

llvm::DebugLoc SourceLines::location(uint32_t line) const {
  return llvm::DILocation::get(scope_->getContext(), line, 0, scope_);
}

uint32_t lineOf(const llvm::Value *value) {
  const auto *instruction = llvm::dyn_cast_if_present<llvm::Instruction>(value);
  return instruction != nullptr && instruction->getDebugLoc() ? instruction->getDebugLoc().getLine()
                                                              : 0;
}

void removeLines(llvm::Module &module) {
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      instruction.setDebugLoc({});
}

} // namespace wavegate::grid
