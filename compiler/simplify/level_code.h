// A slot, as far as it works on levels. It may add other numbers to them, compare them, subtract
// one from another and choose between them. All of these commute with adding a constant to every
// level, which is what lets the slot work from any origin.
#pragma once

#include "compiler/analysis/class_ranges.h"
#include "compiler/simplify/window.h"

namespace wavegate::simplify {

struct Node {
  enum class Kind : uint8_t {
    // These give a level.
    Cell,   ///< A neighbour's.
    Form,   ///< A public one.
    Raise,  ///< Level a plus number b.
    Lower,  ///< Level a minus number b.
    Choose, ///< Level b if number a is true, else level c.
    // These give a number from two levels.
    Less,
    Equal,
    Distance,
    // These give a number.
    Opaque,  ///< One that no level affects.
    Derived, ///< `source`, of other numbers.
  };

  Kind kind;
  std::array<size_t, 3> operands{}; ///< a, b and c: earlier nodes.
  size_t cell = 0;
  plan::Affine form;
  const llvm::Value *source = nullptr; ///< Null for the comparison within a min or max.
  plan::Interval range;                ///< Of a number.
  uint32_t line = 0;                   ///< Of the code that it stands for.
};

struct LevelCode {
  std::vector<Node> nodes;
  std::vector<size_t> results; ///< The node that each level is given.
  /// The nodes of the instructions that turn levels into numbers.
  llvm::DenseMap<const llvm::Value *, size_t> measures;
};

/// `main`, and the wires of its grid that are given a level plus something.
[[nodiscard]] std::vector<size_t> findLevels(const grid::Unit &unit, size_t main);

/// Throws KeepsValues if the class does anything else with a level, or if one may wrap.
[[nodiscard]] LevelCode readLevelCode(const grid::Unit &unit, const Window &window, size_t number,
                                      const grid::SlotClass &slots);

} // namespace wavegate::simplify
