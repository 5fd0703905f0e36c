#pragma once

#include "compiler/simplify/rebuilding.h"

namespace wavegate::simplify {

/// Builds the classes of a grid in difference form.
class DifferenceSlots {
public:
  /// Settles which links each class stores, and adds a store for each to the unit. Throws
  /// KeepsValues if a slot needs a level that no route leads to.
  DifferenceSlots(grid::Unit &unit, size_t grid, const Window &window,
                  std::span<const ClassFacts> facts);

  /// One for each class of the grid. They write links, and no levels.
  [[nodiscard]] std::vector<grid::SlotClass> recurrence() const;
  /// The classes of the grid that adds the links up, and writes the levels.
  [[nodiscard]] std::vector<grid::SlotClass> sums() const;
  /// The stores of the links, and the values that each holds, counted from the least.
  [[nodiscard]] const std::map<size_t, std::pair<size_t, plan::Interval>> &stores() const {
    return stores_;
  }

private:
  class Writer;

  [[nodiscard]] Routes chooseOrigin(size_t slots);
  void requireLinks();

  grid::Unit &unit_;
  const grid::Grid &grid_;
  const Window &window_;
  std::span<const ClassFacts> facts_;
  Links links_;
  std::vector<Routes> routes_; // By class, from its origin.
  std::vector<Stretch> stretches_;
  std::map<size_t, std::pair<size_t, plan::Interval>> stores_; // By link.
};

} // namespace wavegate::simplify
