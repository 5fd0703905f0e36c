#pragma once

#include "compiler/analysis/public_values.h"

namespace wavegate::circuit {

/// Works backwards from a function's writes to how many low bits of each value are needed, and to
/// which additions can be gathered into the sum that uses them.
class Demand {
public:
  Demand(const grid::Unit &unit, const llvm::Function &function, const grid::Ranges &ranges,
         grid::PublicValues &publics);

  /// How many bits to compute: those that are needed and that the range does not imply.
  [[nodiscard]] unsigned bitsOf(const llvm::Value *value) const;
  /// As bitsOf(), but also for a value that is gathered.
  [[nodiscard]] unsigned widthOfTerm(const llvm::Value *value) const;
  [[nodiscard]] bool isNeeded(const llvm::Value *value) const { return bits_.contains(value); }
  /// Whether a sum takes the instruction's operands as terms, in place of its result.
  [[nodiscard]] bool isGathered(const llvm::Value *value) const {
    return gathered_.contains(value);
  }

private:
  void need(const llvm::Value *value, unsigned bits);
  void needTerm(const llvm::Value *value, unsigned bits);
  void visit(const llvm::Instruction &instruction, unsigned bits);
  void visitTerms(const llvm::Instruction &instruction, unsigned bits);

  const grid::Ranges &ranges_;
  grid::PublicValues &publics_;
  llvm::DenseMap<const llvm::Value *, unsigned> bits_;
  llvm::DenseMap<const llvm::Value *, unsigned> gathered_; // With the width of the sum.
};

} // namespace wavegate::circuit
