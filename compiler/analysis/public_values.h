#pragma once

#include "compiler/analysis/ranges.h"

namespace wavegate::grid {

/// Finds the values of one function that follow from constants, sizes and indices alone, and that
/// fit in 64 bits. Both parties work those out in the clear, so they cost no gates. Whatever is
/// not found public counts as secret. The function may grow between calls, but not change.
class PublicValues {
public:
  PublicValues(const Unit &unit, const llvm::Function &function,
               std::span<const plan::Interval> indexBox);

  [[nodiscard]] bool isPublic(const llvm::Value *value);
  /// These need a public value.
  [[nodiscard]] plan::Formula formula(const llvm::Value *value);
  [[nodiscard]] plan::Interval range(const llvm::Value *value);
  [[nodiscard]] std::optional<plan::Affine> affine(const llvm::Value *value);
  /// A value such as min(i, 5) is affine wherever its choices go one way. If one goes both ways
  /// in `context`, this gives nothing, and sets `part` to where it goes the first.
  [[nodiscard]] std::optional<plan::Affine>
  affineIn(const llvm::Value *value, const Region &context, std::optional<Region> &part);
  /// The position of a read wherever the read counts, with nothing for an index that is not affine.
  [[nodiscard]] std::vector<std::optional<plan::Affine>> position(const llvm::CallInst &read);
  /// The part of `context` in which a condition holds, if affine comparisons decide it.
  [[nodiscard]] std::optional<Region> region(const llvm::Value *condition, const Region &context);

private:
  using Node = plan::Formula::Node;
  using Op = plan::Formula::Op;
  using Cases = std::vector<std::pair<Region, plan::Affine>>;
  using PairVisitor =
      llvm::function_ref<bool(const Region &, const plan::Affine &, const plan::Affine &)>;

  void catchUp();
  uint32_t nodeOf(const llvm::Value *value);
  uint32_t add(Node node);
  uint32_t add(Op op, uint32_t a, uint32_t b, uint32_t c = 0) { return add({op, {a, b, c}}); }
  uint32_t term(const plan::Affine &affine) { return add({.term = affine}); }
  std::optional<uint32_t> translate(const llvm::Instruction &instruction);
  uint32_t translateCall(const llvm::CallInst &call);
  uint32_t translateArithmetic(const llvm::Instruction &instruction, Op op);
  uint32_t wrap(uint32_t node, unsigned width);
  std::optional<Region> regionOf(uint32_t number, const Region &context, unsigned &budget);
  /// The parts of `context`, none of them empty, and the affine value of a node in each.
  std::optional<Cases> casesOf(uint32_t number, const Region &context, unsigned &budget);
  bool forEachPair(const Node &node, const Region &context, unsigned &budget, PairVisitor visit);

  const Unit &unit_;
  const llvm::Function &function_;
  const llvm::Instruction *last_ = nullptr;
  Ranges ranges_;
  std::vector<Node> nodes_;
  llvm::DenseMap<const llvm::Value *, uint32_t> nodeOf_;
  llvm::DenseMap<const llvm::Value *, std::vector<std::optional<plan::Affine>>> positions_;
};

} // namespace wavegate::grid
