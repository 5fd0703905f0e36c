#pragma once

#include "compiler/analysis/arrivals.h"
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

  /// Values with their factors.
  using Terms = llvm::SmallVector<std::pair<const llvm::Value *, int>>;
  /// a - b, from the terms of the sums that give the two, each of which is computed in full.
  /// Nothing if they are no sums, or have many terms. An early sum counts as one term.
  [[nodiscard]] std::optional<Terms> termsOfDifference(const llvm::Value *a, const llvm::Value *b,
                                                       const grid::Arrivals &arrivals) const;

private:
  bool addTerms(const llvm::Value *value, int factor, unsigned sumsLeft,
                const grid::Arrivals &arrivals, Terms &terms) const;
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
