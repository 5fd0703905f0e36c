#pragma once

#include "runtime/plan/plan.h"

#include <memory>

struct isl_set;

namespace wavegate::grid {

/// A set of integer points, held by isl. Operands of one operation have the same variables, and a
/// region stays on the thread that made it.
class Region {
public:
  /// All points.
  explicit Region(size_t variables);

  /// The part where `expression` is 0 or more.
  [[nodiscard]] Region where(const plan::Affine &expression) const;
  /// The part where `expression` lies between the bounds.
  [[nodiscard]] Region within(const plan::Affine &expression, const plan::Bounds &bounds) const;
  /// This region's points, with any values for the variables from `first` on.
  [[nodiscard]] Region freeFrom(size_t first) const;
  /// This region's points, with any value for one variable.
  [[nodiscard]] Region freeIn(size_t variable) const;
  /// The points that are in this region once each variable is replaced by its expression.
  [[nodiscard]] Region preimage(std::span<const plan::Affine> variables) const;
  /// A region with no stride that holds the points' images. Nothing stands for any value.
  [[nodiscard]] Region image(std::span<const std::optional<plan::Affine>> variables) const;
  /// A convex region around this one.
  [[nodiscard]] Region hull() const;
  /// A region around this one that takes no remainder to describe.
  [[nodiscard]] Region withoutStrides() const;
  /// This region, in as few pieces as are easily found.
  [[nodiscard]] Region merged() const;
  Region operator&(const Region &other) const;
  Region operator|(const Region &other) const;
  Region operator-(const Region &other) const;

  /// Regions with the same text are the same.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool contains(const Region &other) const;
  /// Whether it takes a remainder to describe it, as it may after freeIn(). pieces() cannot.
  [[nodiscard]] bool hasStride() const;
  /// These need a region that is not empty, and bounded where it matters.
  [[nodiscard]] int64_t minimum(const plan::Affine &expression) const;
  [[nodiscard]] int64_t maximum(const plan::Affine &expression) const;
  [[nodiscard]] plan::Interval range(const plan::Affine &expression) const;
  /// The first point in dictionary order.
  [[nodiscard]] std::vector<int64_t> firstPoint() const;

  [[nodiscard]] const std::vector<Region> &convexParts() const;
  /// Disjoint convex pieces that make up the region when cut to `context`, in which the variables
  /// from `used` on are zero.
  [[nodiscard]] std::vector<plan::Piece> pieces(const Region &context, size_t used) const;

private:
  friend struct RawSets;

  Region(isl_set *set, size_t variables);
  [[nodiscard]] isl_set *copy() const;

  struct Memo;

  std::shared_ptr<isl_set> set_;
  std::shared_ptr<Memo> memo_; // Analyses ask the same of a class's region again and again.
  size_t variables_;
};

} // namespace wavegate::grid
