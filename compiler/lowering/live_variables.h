#pragma once

#include "compiler/frontend/ast.h"

#include <llvm/ADT/BitVector.h>

#include <map>

namespace wavegate::lowering {

/// Which variables of a function may be read again before they are assigned whole.
class LiveVariables {
public:
  explicit LiveVariables(const frontend::Function &function);

  struct AtLoop {
    llvm::BitVector between; ///< At the end of a pass.
    llvm::BitVector after;
  };
  [[nodiscard]] const AtLoop &at(const frontend::Stmt &loop) const { return loops_.at(&loop); }

private:
  /// Turns what is live after a statement into what is live before it.
  void passBack(const frontend::Stmt &stmt, llvm::BitVector &live, bool records);

  const frontend::Function &function_;
  std::map<const frontend::Stmt *, AtLoop> loops_;
};

} // namespace wavegate::lowering
