// Quasi-affine conditions and maps: those made of sums, and of quotients and remainders by
// constants.
#pragma once

#include "compiler/ir/region.h"

struct isl_map;

namespace wavegate::grid {

/// Thrown where isl passes the budget of an Allowance.
struct TooIntricate {};

/// Limits isl's work while it lives. That is a count of steps, so every run ends alike, as long as
/// it asks for no Region::minimum(), which remembers earlier runs.
class Allowance {
public:
  Allowance();
  Allowance(const Allowance &) = delete;
  Allowance &operator=(const Allowance &) = delete;
  ~Allowance();
};

/// The part of `context` in which a formula is not zero, if it is quasi-affine.
[[nodiscard]] std::optional<Region> whereNotZero(const plan::Formula &formula,
                                                 const Region &context);
/// A formula that is -1 in `part`, and 0 in the rest of `context`.
[[nodiscard]] plan::Formula conditionOf(const Region &part, const Region &context);

/// The formulas as they are in `context`, if all are affine there.
[[nodiscard]] std::optional<std::vector<plan::Affine>>
affineWithin(std::span<const plan::Formula> formulas, const Region &context);

/// A set of pairs of points, held by isl.
class Relation {
public:
  /// From each point of `domain` to its values of the formulas, if those are quasi-affine.
  [[nodiscard]] static std::optional<Relation> of(std::span<const plan::Formula> values,
                                                  const Region &domain);

  [[nodiscard]] Region domain() const;
  [[nodiscard]] Region range() const;
  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool contains(const Relation &other) const;
  [[nodiscard]] Relation reversed() const;
  /// This relation, followed by `next`.
  [[nodiscard]] Relation then(const Relation &next) const;
  [[nodiscard]] Relation from(const Region &sources) const;
  [[nodiscard]] Relation into(const Region &targets) const;
  /// The pairs whose second point comes before the first, in dictionary order.
  [[nodiscard]] Relation backward() const;
  /// For each first point, only its least or its greatest second point.
  [[nodiscard]] Relation first() const;
  [[nodiscard]] Relation last() const;

  struct Case {
    Region where;
    std::vector<plan::Formula> values;
  };
  /// A relation with one second point for each first, as formulas on disjoint regions.
  [[nodiscard]] const std::vector<Case> &cases() const;

  /// A statement's reads or writes of one array.
  struct Access {
    const Relation *element; ///< From the statement's points.
    /// Points run in the dictionary order of these. Each is a constant or a variable, and all
    /// accesses have as many, with the same variable wherever the ones before can be equal.
    std::vector<plan::Affine> time;
  };
  /// For each of `writes`, from the points of `read` to that write's point which came last before
  /// it, wherever no other write of the element came between.
  [[nodiscard]] static std::vector<Relation> lastWrites(const Access &read,
                                                        std::span<const Access> writes);

private:
  explicit Relation(isl_map *map);
  [[nodiscard]] isl_map *copy() const;
  [[nodiscard]] std::vector<Case> findCases() const;
  [[nodiscard]] static std::vector<Relation> lastOfMany(const Access &read,
                                                        std::span<const Access> writes);

  std::shared_ptr<isl_map> map_;
  std::shared_ptr<std::optional<std::vector<Case>>> cases_;
};

} // namespace wavegate::grid
