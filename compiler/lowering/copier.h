#pragma once

#include "compiler/lowering/equations.h"

namespace wavegate::lowering {

/// Copies the code of equations into a function, at given positions. It splits the function's class
/// wherever an affine condition holds in only a part of it.
class Copier {
public:
  /// The position at which the reader's own slot computes an equation, if that is this one.
  using FindsHere = std::function<std::optional<Values>(const Equation &, const Values &position)>;

  explicit Copier(Lowerer &reader, FindsHere findsHere = {})
      : reader_(reader), findsHere_(std::move(findsHere)) {}

  /// The equation's own code, even if it has a store.
  Value *compute(const Equation &equation, const Values &position);
  /// What the reads of arrays and variables in that code have become.
  [[nodiscard]] std::vector<std::pair<const Value *, Value *>> readsAt(const Equation &equation,
                                                                       const Values &position);

private:
  /// One pass of a body.
  struct Pass {
    LoopBody *body;
    Values position;
    std::vector<plan::Formula> formulas;
    std::optional<std::vector<plan::Affine>> variables; ///< If the position is affine.
    bool isCollapsed;
    llvm::DenseMap<const Value *, Value *> copies{0};
    std::vector<std::pair<const Value *, Value *>> reads;
  };

  Pass &passOf(const Equation &equation, const Values &position);
  Value *copy(Pass &pass, Value *value);
  Value *copyOwn(Pass &pass, Value *value);
  Value *copyAffine(const Pass &pass, const plan::Affine &affine);
  Value *copyInstruction(Pass &pass, llvm::Instruction &instruction);
  Value *copyPlaceholder(Pass &pass, const Placeholder &placeholder);
  Value *copyElement(const Placeholder &placeholder, const Values &position);
  /// A constant, if the condition is the same in all of the class.
  Value *decide(Pass &pass, Value *condition);
  Value *read(const Equation &equation, const Values &position);
  void copyNarrowings(Pass &pass, const Value *value, Value *copied);

  Lowerer &reader_;
  FindsHere findsHere_;
  std::map<std::tuple<const LoopBody *, bool, std::vector<plan::Formula>>, Pass> passes_;
  using Open = std::set<std::pair<const Equation *, std::vector<plan::Formula>>>;
  std::shared_ptr<Open> open_ = std::make_shared<Open>(); // Those that are being copied.
};

} // namespace wavegate::lowering
