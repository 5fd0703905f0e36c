#pragma once

#include "compiler/analysis/class_ranges.h"

#include <llvm/ADT/DenseSet.h>

namespace wavegate::grid {

/// A value times kBoundScale is at most the greatest of these. None means that it never occurs.
using Forms = std::vector<plan::Affine>;
/// Most instructions only pass on the forms of an operand. Null if a value is too large to bound.
using SharedForms = std::shared_ptr<const Forms>;
using InstructionSet = llvm::DenseSet<const llvm::Instruction *>;

struct BoundOptions {
  /// Only the ends for which isLoose() holds get bounds, and the others count with their ranges.
  bool isForLooseEnds = false;
  unsigned shift = 0; ///< For those, forms may count in units of 2 to this power.
};

/// Bounds a class's values by affine forms of its position. Where a value has several bounds, such
/// as the least of two, it takes the one that passes a goal by less.
class FormTracer {
public:
  /// The bound to assume for a store or its negative, or nothing to use what is proved of it.
  using Assumptions = llvm::function_ref<std::optional<Forms>(size_t store, bool negated)>;

  /// `ranges` must be up to date, and stay so. Casts and products are taken to be exact, unless in
  /// `opaque`.
  FormTracer(const Unit &unit, ClassRanges &ranges, const InstructionSet &opaque,
             const BoundOptions &options = {});

  /// `passed` is as for ClassRanges::update().
  void trace(const Forms &goal, Assumptions assumed,
             llvm::function_ref<void(const llvm::Instruction &, const Role &)> passed);
  /// Nothing if it is too large to bound.
  [[nodiscard]] std::optional<Forms> formsOf(const llvm::Value *value, bool negated);
  /// The least number that, added to the goal, makes it a bound. `forms` is not empty.
  [[nodiscard]] int64_t excess(const Forms &forms);

  /// What the bounds take to be exact.
  [[nodiscard]] std::span<const llvm::Instruction *const> reliedOn() const { return reliedOn_; }
  [[nodiscard]] size_t work() const { return traced_.size(); }

private:
  /// With what every trace would otherwise look up again.
  struct Traced {
    const llvm::Instruction *instruction;
    const Role *role;
    std::optional<Extreme> extreme;
  };

  [[nodiscard]] std::optional<std::vector<const llvm::Value *>>
  linearOperands(const llvm::Instruction &instruction, const InstructionSet &opaque);
  SharedForms sharedFormsOf(const llvm::Value *value, bool negated);
  SharedForms formsOfLeaf(const llvm::Value *value, bool negated);
  SharedForms formsOfRange(const llvm::Value *value, bool negated);
  SharedForms formsOfRead(const llvm::CallInst &read, size_t store, bool negated,
                          Assumptions assumed);
  SharedForms formsOfOperation(const llvm::Instruction &instruction,
                               const std::optional<Extreme> &extreme, bool negated);
  SharedForms lesser(const SharedForms &a, const SharedForms &b);

  const Unit &unit_;
  ClassRanges &class_;
  BoundOptions options_;
  std::vector<Traced> traced_; // In the function's order.
  std::vector<const llvm::Instruction *> reliedOn_;
  llvm::DenseMap<const llvm::Value *, std::array<SharedForms, 2>> forms_;
  const Forms *goal_ = nullptr;
};

} // namespace wavegate::grid
