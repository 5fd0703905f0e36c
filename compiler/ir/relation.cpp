#include "compiler/ir/relation.h"

#include "compiler/ir/isl.h"

#include <isl/flow.h>
#include <isl/map.h>
#include <isl/schedule.h>
#include <isl/set.h>
#include <isl/union_map.h>
#include <isl/union_set.h>

#include <algorithm>
#include <deque>
#include <map>
#include <string>

namespace wavegate::grid {
namespace {

using namespace isl;

Region takeRegion(isl_set *set) {
  const size_t variables = checked(isl_set_dim(checked(set), isl_dim_set));
  // A set such as the odd numbers and the even ones hides that it needs no remainder.
  set = isl_set_coalesce(set);
  Region exact = RawSets::take(set, variables);
  if (!exact.hasStride())
    return exact;
  const Region plain = exact.withoutStrides().merged();
  return exact.contains(plain) ? plain : exact;
}

Relation::Case takeCase(isl_set *where, isl_multi_aff *taken) {
  const Owned<isl_multi_aff, isl_multi_aff_free> values(checked(taken));
  Relation::Case result{takeRegion(where), {}};
  for (int i = 0; i < isl_multi_aff_size(values.get()); ++i)
    result.values.push_back(takeFormula(isl_multi_aff_get_at(values.get(), i)));
  return result;
}

/// The pairs whose first point runs after the second.
isl_map *onlyLater(isl_map *pairs, std::span<const plan::Affine> first,
                   std::span<const plan::Affine> second) {
  isl_map *later = isl_map_empty(isl_map_get_space(pairs));
  for (size_t i = 0; i < first.size(); ++i) {
    if (const std::optional<size_t> variable = first[i].soleVariable()) {
      later = isl_map_union(later, isl_map_order_gt(isl_map_copy(pairs), isl_dim_in, *variable,
                                                    isl_dim_out, *variable));
      pairs = isl_map_equate(pairs, isl_dim_in, *variable, isl_dim_out, *variable);
    } else if (first[i].constant() > second[i].constant()) {
      return isl_map_union(later, pairs);
    } else if (first[i] != second[i]) {
      break;
    }
  }
  isl_map_free(pairs);
  return later;
}

struct Statement {
  Owned<isl_space, isl_space_free> points;
  std::span<const plan::Affine> time;
};

/// The schedule tree of statements whose times agree before `level`. A schedule map will not do:
/// isl takes an index with one value for a place in the text, and then sorts the writes wrongly.
isl_schedule *treeOf(const std::vector<const Statement *> &statements, size_t level) {
  const auto spaceOf = [](const Statement *each) { return isl_space_copy(each->points.get()); };
  if (level == statements[0]->time.size()) {
    isl_union_set *points = isl_union_set_empty_ctx(context());
    for (const Statement *each : statements)
      points = isl_union_set_add_set(points, isl_set_universe(spaceOf(each)));
    return isl_schedule_from_domain(points);
  }
  if (const std::optional<size_t> variable = statements[0]->time[level].soleVariable()) {
    isl_union_pw_aff *index = isl_union_pw_aff_empty_ctx(context());
    for (const Statement *each : statements)
      index = isl_union_pw_aff_add_pw_aff(
          index, isl_pw_aff_var_on_domain(isl_local_space_from_space(spaceOf(each)), isl_dim_set,
                                          *variable));
    return isl_schedule_insert_partial_schedule(treeOf(statements, level + 1),
                                                isl_multi_union_pw_aff_from_union_pw_aff(index));
  }
  std::map<int64_t, std::vector<const Statement *>> groups;
  for (const Statement *each : statements)
    groups[each->time[level].constant()].push_back(each);
  isl_schedule *sequence = treeOf(groups.begin()->second, level + 1);
  for (auto group = std::next(groups.begin()); group != groups.end(); ++group)
    sequence = isl_schedule_sequence(sequence, treeOf(group->second, level + 1));
  return sequence;
}

std::vector<Relation::Case> takeCases(isl_map *map) {
  const Owned<isl_pw_multi_aff, isl_pw_multi_aff_free> function(
      checked(isl_pw_multi_aff_coalesce(isl_pw_multi_aff_from_map(map))));
  using Pieces = std::vector<
      std::pair<Owned<isl_set, isl_set_free>, Owned<isl_multi_aff, isl_multi_aff_free>>>;
  Pieces pieces;
  pieces.reserve(checked(isl_pw_multi_aff_n_piece(function.get())));
  const auto keep = [](isl_set *where, isl_multi_aff *values, void *all) {
    static_cast<Pieces *>(all)->emplace_back(where, values);
    return isl_stat_ok;
  };
  checked(isl_pw_multi_aff_foreach_piece(function.get(), keep, &pieces));
  std::vector<Relation::Case> cases;
  for (auto &[where, values] : pieces)
    cases.push_back(takeCase(where.release(), values.release()));
  return cases;
}

} // namespace

Allowance::Allowance() {
  constexpr unsigned long kSteps = 2'000'000;
  isl_ctx_reset_operations(context());
  isl_ctx_set_max_operations(context(), kSteps);
}

Allowance::~Allowance() {
  isl_ctx_set_max_operations(context(), 0);
  isl_ctx_reset_error(context());
}

std::optional<Region> whereNotZero(const plan::Formula &formula, const Region &context) {
  isl_pw_aff *value = toIsl(formula, context);
  if (value == nullptr)
    return std::nullopt;
  return takeRegion(isl_pw_aff_non_zero_set(value));
}

plan::Formula conditionOf(const Region &part, const Region &context) {
  return takeCondition(isl_set_gist(RawSets::copyOf(part), RawSets::copyOf(context)));
}

Relation::Relation(isl_map *map)
    : map_(checked(map), isl_map_free),
      cases_(std::make_shared<std::optional<std::vector<Case>>>()) {}

isl_map *Relation::copy() const { return isl_map_copy(map_.get()); }

std::optional<Relation> Relation::of(std::span<const plan::Formula> values, const Region &domain) {
  Relation result(isl_map_from_domain(RawSets::copyOf(domain)));
  for (const plan::Formula &formula : values) {
    isl_pw_aff *value = toIsl(formula, domain);
    if (value == nullptr)
      return std::nullopt;
    result = Relation(isl_map_flat_range_product(result.copy(), isl_map_from_pw_aff(value)));
  }
  return result;
}

Region Relation::domain() const { return takeRegion(isl_map_domain(copy())); }

Region Relation::range() const { return takeRegion(isl_map_range(copy())); }

bool Relation::empty() const { return checked(isl_map_is_empty(map_.get())) != 0; }

bool Relation::contains(const Relation &other) const {
  return checked(isl_map_is_subset(other.map_.get(), map_.get())) != 0;
}

Relation Relation::reversed() const { return Relation(isl_map_reverse(copy())); }

Relation Relation::then(const Relation &next) const {
  return Relation(isl_map_apply_range(copy(), next.copy()));
}

Relation Relation::from(const Region &sources) const {
  return Relation(isl_map_intersect_domain(copy(), RawSets::copyOf(sources)));
}

Relation Relation::into(const Region &targets) const {
  return Relation(isl_map_intersect_range(copy(), RawSets::copyOf(targets)));
}

Relation Relation::backward() const {
  return Relation(
      isl_map_intersect(copy(), isl_map_lex_gt(isl_space_domain(isl_map_get_space(map_.get())))));
}

Relation Relation::first() const { return Relation(isl_map_lexmin(copy())); }

Relation Relation::last() const { return Relation(isl_map_lexmax(copy())); }

const std::vector<Relation::Case> &Relation::cases() const {
  if (!*cases_)
    *cases_ = findCases();
  return **cases_;
}

std::vector<Relation::Case> Relation::findCases() const {
  if (empty())
    return {};
  std::vector<Case> found = takeCases(copy());
  const auto isAffine = [](const plan::Formula &value) { return value.affine() != nullptr; };
  if (found.size() == 1 &&
      (found[0].where.hasStride() || std::ranges::all_of(found[0].values, isAffine)))
    return found;
  // One affine formula often serves all the pieces in which isl has found the relation.
  const Relation whole(isl_map_intersect_domain(
      isl_map_from_basic_map(isl_basic_map_remove_divs(isl_map_affine_hull(copy()))),
      RawSets::copyOf(domain())));
  return contains(whole) ? takeCases(whole.copy()) : found;
}

std::optional<std::vector<plan::Affine>> affineWithin(std::span<const plan::Formula> formulas,
                                                      const Region &context) {
  const std::optional<Relation> values = Relation::of(formulas, context);
  if (!values || values->cases().size() != 1)
    return std::nullopt;
  std::vector<plan::Affine> found;
  for (const plan::Formula &value : values->cases()[0].values) {
    if (value.affine() == nullptr)
      return std::nullopt;
    found.push_back(*value.affine());
  }
  return found;
}

// Mostly at most one write can come before a read, and that is far quicker to see than which is
// last.
std::vector<Relation> Relation::lastWrites(const Access &read, std::span<const Access> writes) {
  std::vector<Relation> earlier;
  std::vector<Access> rivals;
  std::optional<Region> taken;
  bool areSole = true;
  for (const Access &write : writes) {
    const Relation &found = earlier.emplace_back(Relation(
        onlyLater(read.element->then(write.element->reversed()).copy(), read.time, write.time)));
    if (found.empty())
      continue;
    rivals.push_back(write);
    const Region readers =
        RawSets::take(isl_map_domain(found.copy()), isl_map_dim(found.map_.get(), isl_dim_in));
    areSole = areSole && (!taken || (*taken & readers).empty()) &&
              checked(isl_map_is_injective(write.element->map_.get())) != 0;
    taken = taken ? *taken | readers : readers;
  }
  if (areSole)
    return earlier;
  const std::vector<Relation> last = lastOfMany(read, rivals);
  auto next = last.begin();
  for (Relation &each : earlier)
    if (!each.empty())
      each = *next++;
  return earlier;
}

std::vector<Relation> Relation::lastOfMany(const Access &read, std::span<const Access> writes) {
  std::deque<Statement> statements;
  std::vector<const Statement *> all;
  const auto add = [&](const Access &access, const std::string &name) {
    isl_map *element =
        checked(isl_map_set_tuple_name(access.element->copy(), isl_dim_in, name.c_str()));
    Owned<isl_space, isl_space_free> points(isl_space_domain(isl_map_get_space(element)));
    all.push_back(&statements.emplace_back(Statement{std::move(points), access.time}));
    return isl_union_map_from_map(element);
  };
  isl_union_map *written = isl_union_map_empty_ctx(context());
  for (size_t i = 0; i < writes.size(); ++i)
    written = isl_union_map_union(written, add(writes[i], "write" + std::to_string(i)));
  isl_union_access_info *accesses = isl_union_access_info_from_sink(add(read, "read"));
  accesses = isl_union_access_info_set_must_source(accesses, written);
  accesses = isl_union_access_info_set_schedule(accesses, treeOf(all, 0));
  const Owned<isl_union_flow, isl_union_flow_free> flow(
      checked(isl_union_access_info_compute_flow(accesses)));
  const Owned<isl_union_map, isl_union_map_free> found(
      checked(isl_union_flow_get_must_dependence(flow.get())));
  std::vector<Relation> sources;
  for (size_t i = 0; i < writes.size(); ++i) {
    isl_space *space = isl_space_map_from_domain_and_range(
        isl_space_copy(all[i]->points.get()), isl_space_copy(all.back()->points.get()));
    isl_map *source = isl_map_reverse(isl_union_map_extract_map(found.get(), space));
    sources.push_back(
        Relation(isl_map_reset_tuple_id(isl_map_reset_tuple_id(source, isl_dim_in), isl_dim_out)));
  }
  return sources;
}

} // namespace wavegate::grid
