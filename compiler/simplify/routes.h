// A slot stores *links*: its main level less that of the neighbour along each axis, and each other
// level less its main one. A route leads from one cell of the window to another along links.
#pragma once

#include "compiler/simplify/difference_proof.h"

#include <set>

namespace wavegate::simplify {

struct Hop {
  size_t link;
  size_t place; ///< Whose link it is.
  bool isSubtracted;
};

/// A cell less the origin is `offset` plus the hops.
struct Route {
  std::vector<Hop> hops;
  plan::Affine offset;
  int64_t length = 0; ///< Roughly the bits that it adds up.
};

using Routes = std::vector<std::optional<Route>>; ///< By cell.

/// Which links each class stores.
class Links {
public:
  Links(const grid::Grid &grid, const Window &window, std::span<const ClassFacts> facts);

  [[nodiscard]] size_t count() const { return ends_.size(); }
  /// A link is the first of these cells less the second.
  [[nodiscard]] std::pair<size_t, size_t> ends(size_t link) const { return ends_[link]; }

  /// The shortest routes for a class. With `afterSlot` they may use the slot's own links.
  [[nodiscard]] Routes routesFrom(size_t slots, size_t origin, bool afterSlot) const;
  /// The shortest route to a public value, by way of a public cell.
  [[nodiscard]] std::optional<Route> routeTo(const plan::Affine &form, size_t slots,
                                             const Routes &routes) const;

  /// Has the neighbours of a class store the links of a route.
  void require(size_t slots, const Route &route);
  [[nodiscard]] const std::set<std::pair<size_t, size_t>> &required() const { return required_; }
  /// The values of a link, in the classes that store it.
  [[nodiscard]] plan::Interval range(size_t link) const;

private:
  [[nodiscard]] plan::Interval rangeIn(size_t slots, size_t link) const;

  const grid::Grid &grid_;
  const Window &window_;
  std::span<const ClassFacts> facts_;
  std::vector<std::pair<size_t, size_t>> ends_;
  std::set<std::pair<size_t, size_t>> required_; // Classes and their links.
};

} // namespace wavegate::simplify
