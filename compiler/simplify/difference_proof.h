#pragma once

#include "compiler/simplify/level_code.h"

namespace wavegate::simplify {

/// A greater difference is one to a value that stands for infinity, or is itself a value.
constexpr int64_t kMaxLink = int64_t{1} << 16;

/// What holds in every slot of a class.
struct ClassFacts {
  LevelCode code;
  /// For each level, and each cell of the window: the slot's level less that cell.
  std::vector<std::vector<plan::Interval>> differences;
  /// For each node that gives a number, the values that it can have.
  std::vector<plan::Interval> numbers;

  /// The operand that a Choose node always picks, if there is one.
  [[nodiscard]] std::optional<size_t> winnerOf(const Node &choice) const;
  /// The cells and forms that a slot needs, once what is decided is left out.
  [[nodiscard]] std::vector<const Node *> liveSources() const;
  [[nodiscard]] bool isDecided(size_t node) const {
    return numbers[node].low == numbers[node].high;
  }
};

/// Bounds the differences between neighbours, by induction from the borders. Where they have no
/// bound, the interval has an end at kUnbounded. `work` counts the effort spent on the grid, and
/// past a limit this throws KeepsValues.
[[nodiscard]] std::vector<ClassFacts> proveDifferences(const grid::Unit &unit,
                                                       const grid::Grid &grid, const Window &window,
                                                       int64_t &work);

} // namespace wavegate::simplify
