// Finds the variables that a loop only adds to, or joins terms into in another order-free way.
#pragma once

#include "compiler/lowering/equations.h"

namespace wavegate::lowering {

struct Term {
  Value *value;
  bool isSubtracted = false;
  std::vector<std::pair<Value *, bool>> conditions; ///< Each, and whether it must hold.
  friend bool operator==(const Term &, const Term &) = default;
};

/// What one pass does to such a variable.
struct Accumulation {
  frontend::Op op;
  const Type *type;
  std::vector<Term> terms;
  std::vector<grid::Narrowing> narrowings; ///< Of its stores. They pass to the total.
};

/// Appends the parts of a condition that must all be as told.
void splitCondition(const LoopBody &body, Value *condition, bool truth,
                    std::vector<std::pair<Value *, bool>> &parts);

/// `end` is the variable after a pass, and `carries` tells what is made from its `start`.
[[nodiscard]] std::optional<Accumulation>
findAccumulation(LoopBody &body, Value *start, Value *end, const Type &type,
                 llvm::function_ref<bool(Value *)> carries);

/// Makes the folds of one loop's body, and shares those that are the same.
class Folder {
public:
  /// The terms count in `domain`, and are folded along these indices, innermost first.
  Folder(LoopBody &body, grid::Region domain, std::vector<size_t> dimensions)
      : body_(body), domain_(std::move(domain)), dimensions_(std::move(dimensions)) {}

  /// `start`, joined with all terms of the passes whose other indices are the reader's. Each
  /// party's own terms get a fold of their own, and a condition that no folded index changes is
  /// applied once. `guard` holds where there is such a pass.
  Value *total(const Accumulation &accumulation, Value *start, const std::string &name,
               LoopBody &reader, Value *guard);

private:
  struct Known {
    frontend::Op op;
    const Type *type;
    std::vector<Term> terms;
    Value *identity;
    Equation *fold;
  };

  [[nodiscard]] bool varies(Value *value);
  void split(const Term &term, frontend::Op op, std::vector<Term> &terms);
  Equation &fold(const Accumulation &accumulation, Value *identity, const std::string &name);

  LoopBody &body_;
  grid::Region domain_;
  std::vector<size_t> dimensions_;
  std::vector<Known> known_;
  llvm::DenseMap<const Value *, bool> varies_;
};

/// Gives `reader` a value of the fold's body that stands where the fold's result does.
[[nodiscard]] Value *resultOf(const Equation &fold, Value *value, LoopBody &reader, Value *guard);

/// The points of a region, with one index set to 0.
[[nodiscard]] grid::Region collapse(const grid::Unit &unit, const grid::Region &region,
                                    size_t dimension);

} // namespace wavegate::lowering
