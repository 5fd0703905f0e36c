// Refuses a program that would unroll too far, before the time and the memory are spent.
#pragma once

#include "compiler/lowering/body.h"
#include "compiler/lowering/object.h"

#include <llvm/ADT/SetVector.h>

#include <map>

namespace wavegate::lowering {

/// As the fewest passes of a loop that stays rolled, where none does.
constexpr int64_t kNeverRolled = INT64_MAX;

/// What an expression counts toward kMaxUnrolled, without its operands or the body that it calls.
/// `variables` are those of its function, or none if the function is not running.
[[nodiscard]] int64_t operationsOf(const frontend::Expr &expr, std::span<const Place> variables);

/// Projects a loop's operations as its passes times the least that one pass takes. The result is a
/// lower bound, so it refuses no program that is within the limit. It follows only the ranges of
/// counters: a condition that they leave open counts its cheaper side, and such a loop no pass.
class Projection {
public:
  /// Where lowering stands.
  struct Start {
    const frontend::Function *function;
    std::span<const Place> variables;
    Body *body;
    int64_t leastRolledPasses;
    int64_t operations; ///< So far.
  };

  /// Of the passes of a `for` that is about to be unrolled between these bounds.
  [[nodiscard]] double ofLoop(const frontend::Stmt &loop, const Value *low, const Value *high,
                              const Start &start);
  /// Of a function's body, whatever its arguments.
  [[nodiscard]] double ofCall(const frontend::Function &callee, int64_t leastRolledPasses);

private:
  class Walk;

  std::map<std::pair<const frontend::Function *, int64_t>, double> calls_;
  std::map<const frontend::Stmt *, llvm::SetVector<uint32_t>> assigned_;
  int64_t visits_ = 0; // To the syntax tree. They are kept in proportion to the operations.
};

} // namespace wavegate::lowering
