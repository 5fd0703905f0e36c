// What the rewrites share: each builds new classes beside the old ones, and keeps the cheaper.
#pragma once

#include "compiler/ir/unit.h"

namespace wavegate::simplify {

/// Whether to leave a function alone: the rewrites recurse along its code, and bit-blast it again.
[[nodiscard]] bool isLarge(const llvm::Function &function);

/// Whether nothing but `extreme` needs the value, by way of casts and its own comparison.
[[nodiscard]] bool servesOnly(const llvm::Value *value, const llvm::Value *extreme);

/// Roughly how many slots `classes` have at the largest sizes.
[[nodiscard]] double countSlots(const grid::Unit &unit, std::span<const grid::SlotClass> classes);

/// Roughly the AND gates that `classes` take at the largest sizes, beyond those of the classes that
/// they would replace, one for one, if any.
[[nodiscard]] double estimateAddedGates(const grid::Unit &unit,
                                        std::span<const grid::SlotClass> classes,
                                        std::span<const grid::SlotClass> replaced = {});

/// Adds a wire to a grid, for these numbers.
size_t addCounter(grid::Unit &unit, size_t grid, const std::string &name, plan::Interval values);

/// What an attempt adds to a unit. Unless it is kept, the stores and functions go with it.
class Attempt {
public:
  explicit Attempt(grid::Unit &unit)
      : unit_(unit), stores_(unit.stores.size()), last_(&unit.module.getFunctionList().back()) {}
  Attempt(const Attempt &) = delete;
  Attempt &operator=(const Attempt &) = delete;
  ~Attempt();

  void keep() { last_ = nullptr; }

private:
  grid::Unit &unit_;
  size_t stores_;
  llvm::Function *last_;
};

/// Puts `classes` in the place of a grid's own.
void replaceClasses(grid::Grid &grid, std::vector<grid::SlotClass> classes);

} // namespace wavegate::simplify
