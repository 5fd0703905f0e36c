#pragma once

#include "compiler/ir/integers.h"
#include "compiler/ir/unit.h"

namespace wavegate::grid {

/// An LLVM function under construction: the entry function, or that of one class of slots.
struct Builder {
  /// A class has `indices` arguments, and the entry function none.
  Builder(Unit &owner, const std::string &name, const Region &positions,
          std::span<const std::string> indices);

  /// An expression of the sizes and this function's indices.
  Value *valueOf(const plan::Affine &affine);
  /// An expression of the sizes and the indices of another function, at that one's `position`.
  Value *valueAt(const plan::Affine &affine, llvm::ArrayRef<Value *> position);
  std::vector<Value *> valuesOf(std::span<const plan::Affine> position);
  /// The first `count` of this function's indices.
  [[nodiscard]] std::vector<Value *> indices(size_t count) const;
  Value *read(size_t store, llvm::ArrayRef<Value *> position);
  void write(size_t store, Value *value, llvm::ArrayRef<int64_t> position);
  /// Repeats here the computation of a public value of another function, at that one's `position`.
  Value *copyPublic(Value *value, llvm::ArrayRef<Value *> position);
  /// Repeats a public value of a function whose indices are the first of this one's.
  Value *copyPublic(Value *value) { return copyPublic(value, indices(function->arg_size())); }
  /// Repeats one value of a function with the same indices, on what `operand` gives for each of
  /// its own. Those may have any width that holds them.
  Value *copy(const Value *value, llvm::function_ref<Value *(const Value *)> operand);

  Unit &unit;
  std::vector<plan::Interval> indexBox;
  llvm::Function *function;
  Integers integers;
};

/// While it lives, what is added to a function counts at this line. Line 0 changes nothing.
class AtLine {
public:
  AtLine(Builder &body, uint32_t line);
  AtLine(const AtLine &) = delete;
  AtLine &operator=(const AtLine &) = delete;
  ~AtLine() { builder_.SetCurrentDebugLocation(std::move(before_)); }

private:
  llvm::IRBuilder<> &builder_;
  llvm::DebugLoc before_;
};

} // namespace wavegate::grid
