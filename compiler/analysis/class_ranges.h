#pragma once

#include "compiler/analysis/public_values.h"

namespace wavegate::grid {

/// The ranges of one class's values, with each read of a wire narrowed to what the wire's bounds
/// allow in the class's region.
class ClassRanges {
public:
  ClassRanges(const Unit &unit, const SlotClass &slots);

  /// Works the ranges out afresh from those of the stores. `passed` is shown each call that writes
  /// or runs a grid, and may change what later reads get.
  void update(llvm::function_ref<void(const llvm::Instruction &, const Role &)> passed = {});

  /// The greatest value in the region.
  [[nodiscard]] int64_t maximum(const plan::Affine &form) const {
    return slots_.region.maximum(form);
  }
  /// A bound of the store that `read` reads, over the reader's position. Nothing if it needs an
  /// index that is not affine.
  [[nodiscard]] std::optional<std::vector<plan::Affine>>
  formsAt(const llvm::CallInst &read, std::span<const plan::Affine> forms);

  [[nodiscard]] const SlotClass &slots() const { return slots_; }
  [[nodiscard]] const Ranges &ranges() const { return ranges_; }
  [[nodiscard]] PublicValues &publics() { return publics_; }
  [[nodiscard]] std::span<const plan::Interval> indexBox() const { return box_; }

private:
  /// Narrows the range of a sum or a choice by how its operands relate.
  void tighten(const llvm::Instruction &instruction);
  llvm::ConstantRange rangeOfRead(const llvm::CallInst &read, const Store &store);

  const Unit &unit_;
  const SlotClass &slots_;
  std::vector<plan::Interval> box_;
  PublicValues publics_;
  Ranges ranges_;
};

} // namespace wavegate::grid
