// The values that each instruction can have. A circuit pays only for the bits that its range needs.
#pragma once

#include "compiler/ir/unit.h"

namespace wavegate::grid {

/// The bits that tell a range's values apart: with no sign bit if none is negative.
[[nodiscard]] unsigned magnitudeBits(const llvm::ConstantRange &range);

/// The part of a range that is at most `most << shift`, or whose negative is.
[[nodiscard]] llvm::ConstantRange limited(const llvm::ConstantRange &range, int64_t most,
                                          bool negated, unsigned shift = 0);

/// The least or greatest of two values, as a built-in or as a choice on their comparison.
struct Extreme {
  bool isGreatest;
  std::array<const llvm::Value *, 2> operands;
  /// A choice is only that if these keep their values.
  std::vector<const llvm::Instruction *> casts;
};
[[nodiscard]] std::optional<Extreme> asExtreme(const llvm::Value *value);

/// The ranges of one function's values, worked out in the order of its instructions.
class Ranges {
public:
  explicit Ranges(const Unit &unit) : unit_(&unit) {}

  /// `value` must be a constant, or have been set or updated.
  [[nodiscard]] llvm::ConstantRange of(const llvm::Value *value) const;
  void set(const llvm::Value *value, llvm::ConstantRange range);
  void setIndices(const llvm::Function &function, std::span<const plan::Interval> box);
  /// Works out an instruction's range from those of its operands, or from Store::range.
  void update(const llvm::Instruction &instruction);

  /// Whether an add, sub, mul, shl or cast gives the exact result on signed numbers.
  [[nodiscard]] bool isExact(const llvm::Instruction &instruction) const;
  [[nodiscard]] const llvm::Value *withoutExactCasts(const llvm::Value *value) const;
  /// asExtreme(), if the casts that it relies on are exact.
  [[nodiscard]] std::optional<Extreme> asExactExtreme(const llvm::Value *value) const;

private:
  [[nodiscard]] llvm::ConstantRange compute(const llvm::Instruction &instruction) const;
  [[nodiscard]] llvm::ConstantRange ofCall(const llvm::CallInst &call) const;
  [[nodiscard]] llvm::ConstantRange ofBinary(const llvm::BinaryOperator &operation) const;
  [[nodiscard]] llvm::ConstantRange ofArm(const llvm::SelectInst &select, bool taken) const;

  const Unit *unit_;
  llvm::DenseMap<const llvm::Value *, llvm::ConstantRange> ranges_;
};

/// For the entry function or a rewrite of it, once the stores have been narrowed.
[[nodiscard]] Ranges rangesOfEntry(const Unit &unit, const llvm::Function &entry);

} // namespace wavegate::grid
