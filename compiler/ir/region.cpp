#include "compiler/ir/region.h"

#include "compiler/ir/isl.h"

#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/ilp.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>

namespace wavegate::grid {
namespace {

using namespace isl;
using plan::Affine;

plan::Piece toPiece(isl_basic_set *convex, size_t used) {
  if (checked(isl_basic_set_dim(convex, isl_dim_div)) != 0)
    throw std::logic_error("a region has a stride");
  const Owned<isl_constraint_list, isl_constraint_list_free> constraints(
      checked(isl_basic_set_get_constraint_list(convex)));
  plan::Piece piece;
  for (int i = 0; i < isl_constraint_list_size(constraints.get()); ++i) {
    const Owned<isl_constraint, isl_constraint_free> constraint(
        isl_constraint_list_get_at(constraints.get(), i));
    Affine sum = takeInteger(isl_constraint_get_constant_val(constraint.get()));
    for (size_t k = 0; k < used; ++k)
      sum = sum + Affine::variable(k) * takeInteger(isl_constraint_get_coefficient_val(
                                            constraint.get(), isl_dim_set, k));
    piece.push_back(sum);
    if (isl_constraint_is_equality(constraint.get()) == isl_bool_true)
      piece.push_back(sum * -1);
  }
  std::ranges::sort(piece);
  return piece;
}

/// Of expressions with no constant and no common factor.
using Minima = std::map<Affine, int64_t>;

/// Lowering and the analyses build equal sets again and again, and a minimum is slow to find.
std::shared_ptr<Minima> minimaOf(const Region &convex) {
  constexpr size_t kMostSets = 1 << 14;
  thread_local std::map<std::string, std::shared_ptr<Minima>> known;
  if (known.size() >= kMostSets)
    known.clear();
  std::shared_ptr<Minima> &minima = known[convex.text()];
  if (!minima)
    minima = std::make_shared<Minima>();
  return minima;
}

} // namespace

struct Region::Memo {
  std::optional<std::vector<Region>> parts;
  std::shared_ptr<Minima> minima;
};

Region::Region(size_t variables)
    : Region(isl_set_universe(isl_space_set_alloc(context(), 0, variables)), variables) {}

Region::Region(isl_set *set, size_t variables)
    : set_(checked(set), isl_set_free), memo_(std::make_shared<Memo>()), variables_(variables) {}

isl_set *Region::copy() const { return isl_set_copy(set_.get()); }

Region Region::where(const Affine &expression) const {
  return {isl_set_add_constraint(copy(), isl_inequality_from_aff(toIsl(expression, variables_))),
          variables_};
}

Region Region::within(const Affine &expression, const plan::Bounds &bounds) const {
  return where(expression - bounds.low).where(bounds.high - expression);
}

Region Region::freeFrom(size_t first) const {
  return {isl_set_eliminate(copy(), isl_dim_set, first, variables_ - first), variables_};
}

Region Region::freeIn(size_t variable) const {
  return {isl_set_eliminate(copy(), isl_dim_set, variable, 1), variables_};
}

Region Region::preimage(std::span<const Affine> variables) const {
  isl_multi_aff *map = isl_multi_aff_zero(isl_space_alloc(context(), 0, variables_, variables_));
  for (size_t i = 0; i < variables.size(); ++i)
    map = isl_multi_aff_set_aff(map, i, toIsl(variables[i], variables_));
  return {isl_set_preimage_multi_aff(copy(), map), variables_};
}

Region Region::image(std::span<const std::optional<Affine>> variables) const {
  isl_multi_aff *map = isl_multi_aff_zero(isl_space_alloc(context(), 0, variables_, variables_));
  for (size_t i = 0; i < variables.size(); ++i)
    map = isl_multi_aff_set_aff(map, i, toIsl(variables[i].value_or(0), variables_));
  isl_set *result = isl_set_apply(copy(), isl_map_from_multi_aff(map));
  for (size_t i = 0; i < variables.size(); ++i)
    if (!variables[i])
      result = isl_set_eliminate(result, isl_dim_set, i, 1);
  return {isl_set_remove_divs(result), variables_};
}

Region Region::hull() const {
  return {isl_set_from_basic_set(isl_basic_set_remove_divs(isl_set_simple_hull(copy()))),
          variables_};
}

Region Region::withoutStrides() const { return {isl_set_remove_divs(copy()), variables_}; }

Region Region::merged() const {
  const Region fewer(isl_set_coalesce(copy()), variables_);
  return fewer.hasStride() ? *this : fewer;
}

bool Region::hasStride() const {
  return std::ranges::any_of(convexParts(), [](const Region &part) {
    const Owned<isl_basic_set_list, isl_basic_set_list_free> list(
        checked(isl_set_get_basic_set_list(part.set_.get())));
    const Owned<isl_basic_set, isl_basic_set_free> convex(isl_basic_set_list_get_at(list.get(), 0));
    return isl_basic_set_dim(convex.get(), isl_dim_div) != 0;
  });
}

const std::vector<Region> &Region::convexParts() const {
  if (memo_->parts)
    return *memo_->parts;
  const Owned<isl_basic_set_list, isl_basic_set_list_free> list(
      checked(isl_set_get_basic_set_list(set_.get())));
  std::vector<Region> &parts = memo_->parts.emplace();
  for (int i = 0; i < isl_basic_set_list_size(list.get()); ++i)
    if (const Region part(isl_set_from_basic_set(isl_basic_set_list_get_at(list.get(), i)),
                          variables_);
        !part.empty())
      parts.push_back(part);
  return parts;
}

Region Region::operator&(const Region &other) const {
  return {isl_set_intersect(copy(), other.copy()), variables_};
}

Region Region::operator|(const Region &other) const {
  return {isl_set_union(copy(), other.copy()), variables_};
}

Region Region::operator-(const Region &other) const {
  return {isl_set_subtract(copy(), other.copy()), variables_};
}

std::string Region::text() const {
  return std::unique_ptr<char, void (*)(void *)>(checked(isl_set_to_str(set_.get())), std::free)
      .get();
}

bool Region::empty() const { return checked(isl_set_is_empty(set_.get())) != 0; }

bool Region::contains(const Region &other) const {
  return set_ == other.set_ || checked(isl_set_is_subset(other.set_.get(), set_.get())) != 0;
}

int64_t Region::minimum(const Affine &expression) const {
  uint64_t divisor = 0;
  for (size_t i = 0; i < expression.variableCount(); ++i)
    divisor = std::gcd(divisor, expression.coefficient(i));
  if (divisor == 0)
    return expression.constant();
  Affine direction;
  for (size_t i = 0; i < expression.variableCount(); ++i)
    direction = direction +
                Affine::variable(i) * (expression.coefficient(i) / static_cast<int64_t>(divisor));
  // Part by part, since a union may hold empty ones, which have no minimum.
  std::optional<int64_t> least;
  for (const Region &part : convexParts()) {
    std::shared_ptr<Minima> &minima = part.memo_->minima;
    if (!minima)
      minima = minimaOf(part);
    auto known = minima->find(direction);
    if (known == minima->end()) {
      const Owned<isl_aff, isl_aff_free> objective(toIsl(direction, variables_));
      const int64_t value = takeInteger(isl_set_min_val(part.set_.get(), objective.get()));
      known = minima->emplace(direction, value).first;
    }
    least = std::min(least.value_or(INT64_MAX), known->second);
  }
  return plan::checkedAdd(plan::checkedMultiply(least.value(), divisor), expression.constant());
}

int64_t Region::maximum(const Affine &expression) const {
  return expression.isConstant() ? expression.constant()
                                 : plan::checkedMultiply(minimum(expression * -1), -1);
}

plan::Interval Region::range(const Affine &expression) const {
  return {minimum(expression), maximum(expression)};
}

std::vector<int64_t> Region::firstPoint() const {
  std::vector<int64_t> point;
  Region rest = *this;
  for (size_t i = 0; i < variables_; ++i) {
    point.push_back(rest.minimum(Affine::variable(i)));
    rest = rest.where(point.back() - Affine::variable(i));
  }
  return point;
}

std::vector<plan::Piece> Region::pieces(const Region &context, size_t used) const {
  const Region simple(isl_set_make_disjoint(isl_set_gist(copy(), context.copy())), variables_);
  const Owned<isl_basic_set_list, isl_basic_set_list_free> list(
      checked(isl_set_get_basic_set_list(simple.set_.get())));
  std::vector<plan::Piece> result;
  for (int i = 0; i < isl_basic_set_list_size(list.get()); ++i) {
    const Owned<isl_basic_set, isl_basic_set_free> convex(isl_basic_set_list_get_at(list.get(), i));
    result.push_back(toPiece(convex.get(), used));
  }
  std::ranges::sort(result);
  return result;
}

} // namespace wavegate::grid
