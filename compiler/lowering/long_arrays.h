// Work on whole arrays that would be too long cell by cell, as loops and grids.
#pragma once

#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {

/// Runs a loop that no statement has, from 0 to `last`. Its passes assign only `assigned`, and get
/// the object that stands for it there.
void loopOver(
    Lowerer &outside, Value *last, const void *source, const std::shared_ptr<Object> &assigned,
    llvm::function_ref<void(Lowerer &, Value *number, const std::shared_ptr<Object> &)> pass);

/// These return false or null for what is better done cell by cell.
[[nodiscard]] bool copyInLoop(Lowerer &lowerer, const Place &target, const Place &source);
[[nodiscard]] Value *compareInLoop(Lowerer &lowerer, const Place &a, const Place &b);

/// Has a grid compute all the cells of a leaf, and keep them in a store.
[[nodiscard]] std::shared_ptr<Elements>
storeElements(Lowerer &entry, const Leaf &leaf, const std::string &name, Parties parties,
              llvm::function_ref<Value *(Lowerer &slot, const Values &position)> element);

/// A leaf of one of two states of a variable of the entry function, as the condition says.
[[nodiscard]] std::shared_ptr<Elements> chooseElements(Lowerer &entry, Value *condition,
                                                       const Leaf &leaf,
                                                       std::shared_ptr<Object> ifTrue,
                                                       std::shared_ptr<Object> ifFalse);

} // namespace wavegate::lowering
