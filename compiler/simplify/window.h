// The neighbours of a slot. A grid's *levels* are the wires that move together when a constant is
// added to them all; the first is its main level, from which the others are measured.
#pragma once

#include "compiler/ir/unit.h"

namespace wavegate::simplify {

/// Thrown with the reason why a grid keeps its values.
struct KeepsValues {
  std::string reason;
};

constexpr const char *kNoBound = "the differences between neighbours have no small bound";
constexpr const char *kNeedsValue =
    "a slot needs a value itself, as for a clamp or a secret border";

/// Whether sums of a few such forms fit in 64 bits throughout a region.
[[nodiscard]] bool isModerate(const plan::Affine &form, const grid::Region &region);

/// What a class finds at one place of the window.
struct Neighbour {
  /// The classes that it can be in, if it is always in one.
  std::vector<size_t> classes;
  /// Otherwise, for each level: its value, over the slot's position, if that is public and affine.
  std::vector<std::optional<plan::Affine>> values;
};

/// The box of positions between a slot and its furthest read. Place 0 is the slot's own, and a
/// *cell* is one level at one place.
class Window {
public:
  using Shift = std::vector<int64_t>;

  /// Throws KeepsValues unless the grid reads itself at a few fixed offsets, all to one side.
  Window(const grid::Unit &unit, size_t grid, std::vector<size_t> levels);

  [[nodiscard]] std::span<const size_t> levels() const { return levels_; }
  [[nodiscard]] std::optional<size_t> levelOf(size_t store) const;
  [[nodiscard]] size_t places() const { return shifts_.size(); }
  [[nodiscard]] size_t cells() const { return places() * levels_.size(); }
  [[nodiscard]] size_t cell(size_t place, size_t level = 0) const {
    return place * levels_.size() + level;
  }
  [[nodiscard]] size_t placeOf(size_t cell) const { return cell / levels_.size(); }
  /// The places one position back along each index that the window spans.
  [[nodiscard]] std::span<const size_t> axes() const { return axes_; }
  [[nodiscard]] const Shift &shift(size_t place) const { return shifts_[place]; }
  /// The place that lies as far from `first` as `second` does from the slot, if there is one.
  [[nodiscard]] std::optional<size_t> beyond(size_t first, size_t second) const;
  [[nodiscard]] std::vector<plan::Affine> position(size_t place) const;
  [[nodiscard]] std::optional<size_t> placeAt(std::span<const plan::Affine> indices) const;

  [[nodiscard]] const Neighbour &neighbour(size_t slots, size_t place) const {
    return neighbours_[slots][place];
  }
  [[nodiscard]] const std::optional<plan::Affine> &publicValue(size_t slots, size_t cell) const {
    return neighbour(slots, placeOf(cell)).values[cell % levels_.size()];
  }
  [[nodiscard]] bool isOnBorder(size_t slots) const;

private:
  [[nodiscard]] Neighbour findNeighbour(const grid::Grid &grid, const grid::Region &region,
                                        size_t place) const;

  const grid::Unit &unit_;
  std::vector<size_t> levels_; // Stores.
  std::vector<Shift> shifts_;  // A place comes after all that lie between it and the slot.
  std::vector<size_t> axes_;
  std::vector<std::vector<Neighbour>> neighbours_; // By class and place.
};

} // namespace wavegate::simplify
