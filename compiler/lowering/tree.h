#pragma once

#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {

/// Values that are combined in pairs, level by level, so that all of a level run side by side.
/// Each level is a grid. There is one tree at each position of `domain`.
struct Tree {
  std::string name;
  frontend::SourceRange where;
  std::vector<std::string> indices;
  std::vector<plan::Bounds> domain;
  /// Over those indices and one more, which counts each tree's leaves from 0. It is not empty.
  grid::Region leaves;
  /// A name for each value of a leaf, and a signed width that holds it. Each level adds a bit.
  std::vector<std::pair<std::string, uint32_t>> cells;
  llvm::function_ref<Values(Lowerer &, const plan::Affine &number)> leaf;
  /// `left` stands for 2^`height` leaves, and `right` for some of those that follow.
  llvm::function_ref<Values(Lowerer &, const Values &left, const Values &right, unsigned height)>
      combine;
};

/// Returns the stores of the roots, whose last index is 0.
[[nodiscard]] std::vector<size_t> grow(Lowerer &outside, const Tree &tree);

/// The sum of `count` terms, clamped by what the least and the greatest of them allow. That changes
/// no value, but the range of a tree alone is as if its leaves were a power of two.
[[nodiscard]] Value *boundSum(Integers &integers, Value *sum, Value *count, Value *least,
                              Value *greatest);

/// The first `count` indices of a grid, as a position.
[[nodiscard]] std::vector<plan::Affine> ownIndices(const grid::Unit &unit, size_t count);

Values readAll(Lowerer &reader, std::span<const size_t> stores,
               std::span<const plan::Affine> position, frontend::SourceRange where);
void writeAll(Lowerer &slot, std::span<const size_t> stores, const Values &values);

} // namespace wavegate::lowering
