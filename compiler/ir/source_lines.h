// Each instruction carries, as its debug location, the line of the program that it is made for.
// Lines only describe: no choice of the compiler depends on one.
#pragma once

#include <llvm/IR/DebugLoc.h>

#include <cstdint>

namespace llvm {
class DILocalScope;
class Module;
class Value;
} // namespace llvm

namespace wavegate::grid {

/// Makes the debug locations of one module.
class SourceLines {
public:
  explicit SourceLines(llvm::LLVMContext &context);
  [[nodiscard]] llvm::DebugLoc location(uint32_t line) const;

private:
  llvm::DILocalScope *scope_;
};

/// Counted from 1. It is 0 for null, and for a value that is no instruction.
[[nodiscard]] uint32_t lineOf(const llvm::Value *value);

/// The locations have no compile unit, so LLVM's tools would refuse a module that keeps them.
void removeLines(llvm::Module &module);

} // namespace wavegate::grid
