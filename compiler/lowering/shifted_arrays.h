#pragma once

#include "compiler/lowering/body.h"
#include "compiler/lowering/index_terms.h"

#include <deque>

namespace wavegate::lowering {

struct LoopBody;

/// Reads of an array at one secret amount plus many constants, as in `p[c - w]` for each c. A tree
/// of choices on the bits of the amount shares its nodes with those for the other constants, and
/// together they are a barrel shift. A tree on the bits of each index would share nothing.
class ShiftedArrays {
public:
  using Element = llvm::function_ref<llvm::Value *(int64_t)>;

  explicit ShiftedArrays(Body &body) : body_(body) {}

  /// The element at `index`, or any if that is not below `length`. Null unless an earlier index has
  /// had the same amount and another constant. `loop` is the body, if that is a rolled loop's.
  llvm::Value *read(llvm::Value *index, int64_t length, Element element, LoopBody *loop);

private:
  struct Amount {
    IndexTerm term;
    int64_t firstOffset;
    std::vector<llvm::Value *> bits;
  };
  struct Tree;

  llvm::Value *choose(const Tree &tree, int64_t position, unsigned bit);

  Body &body_;
  std::deque<Amount> amounts_; // The latest few.
  llvm::DenseMap<std::tuple<llvm::Value *, llvm::Value *, llvm::Value *>, llvm::Value *> choices_;
};

} // namespace wavegate::lowering
