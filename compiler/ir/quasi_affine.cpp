// Between the formulas of plans and isl's quasi-affine expressions.
#include "compiler/ir/isl.h"

#include <isl/constraint.h>
#include <isl/local_space.h>
#include <isl/set.h>
#include <isl/space.h>

#include <bit>
#include <map>

namespace wavegate::grid::isl {
namespace {

using plan::Formula;
using Op = Formula::Op;
using Function = std::shared_ptr<isl_pw_aff>;

/// A function of more pieces would make every later step slow.
constexpr int kMaxPieces = 24;
constexpr size_t kMaxFormulaNodes = 256;
constexpr int64_t kMaxShiftAmount = 61;

class FormulaReader {
public:
  FormulaReader(const Formula &formula, const Region &domain)
      : formula_(formula), domain_(domain) {}

  isl_pw_aff *run() {
    for (const Formula::Node &node : formula_.nodes) {
      isl_pw_aff *value = translate(node);
      if (value == nullptr)
        return nullptr;
      values_.emplace_back(checked(isl_pw_aff_coalesce(value)), isl_pw_aff_free);
      if (isl_pw_aff_n_piece(values_.back().get()) > kMaxPieces)
        return nullptr;
      truths_.push_back(isTruth(node));
    }
    return copyOf(values_.size() - 1);
  }

private:
  [[nodiscard]] isl_pw_aff *copyOf(size_t node) const {
    return isl_pw_aff_copy(values_[node].get());
  }

  [[nodiscard]] isl_pw_aff *term(const plan::Affine &affine) const {
    return checked(
        isl_pw_aff_alloc(RawSets::copyOf(domain_), toIsl(affine, RawSets::variablesOf(domain_))));
  }

  [[nodiscard]] std::optional<int64_t> constantOf(size_t node) const {
    const Formula::Node &source = formula_.nodes[node];
    return source.op == Op::Term && source.term.isConstant() ? std::optional(source.term.constant())
                                                             : std::nullopt;
  }

  /// Whether a node is only ever 0 or -1.
  [[nodiscard]] bool isTruth(const Formula::Node &node) const {
    const auto operand = [&](size_t k) { return truths_[node.operands[k]]; };
    switch (node.op) {
    case Op::Term:
      return node.term == 0 || node.term == -1;
    case Op::Signed:
      return node.immediate == 1 || operand(0);
    case Op::And:
    case Op::Or:
    case Op::Xor:
      return operand(0) && operand(1);
    case Op::Select:
      return operand(1) && operand(2);
    default:
      return node.op == Op::Equal || node.op == Op::Less;
    }
  }

  static isl_val *number(int64_t value) { return isl_val_int_from_si(context(), value); }

  [[nodiscard]] isl_pw_aff *choice(isl_set *holds, isl_pw_aff *ifTrue, isl_pw_aff *ifFalse) const {
    isl_pw_aff *rest = isl_pw_aff_subtract_domain(ifFalse, isl_set_copy(holds));
    return checked(isl_pw_aff_union_add(isl_pw_aff_intersect_domain(ifTrue, holds), rest));
  }

  /// `node & mask`, as a sum over the mask's runs of ones.
  [[nodiscard]] isl_pw_aff *masked(size_t node, int64_t mask) const {
    constexpr int kMaxEdges = 4;
    auto edges = static_cast<uint64_t>(mask) ^ (static_cast<uint64_t>(mask) << 1);
    if (std::popcount(edges) > kMaxEdges || std::bit_width(edges) > kMaxShiftAmount)
      return nullptr;
    isl_pw_aff *sum = term(0);
    for (int sign = 1; edges != 0; edges &= edges - 1, sign = -sign) {
      const int64_t power = int64_t{1} << std::countr_zero(edges);
      isl_pw_aff *above = isl_pw_aff_floor(isl_pw_aff_scale_down_val(copyOf(node), number(power)));
      sum = isl_pw_aff_add(sum, isl_pw_aff_scale_val(above, number(power * sign)));
    }
    return checked(sum);
  }

  [[nodiscard]] isl_pw_aff *bitwise(Op op, size_t a, size_t b) const {
    isl_pw_aff *both = nullptr;
    if (truths_[a] && truths_[b])
      both = checked(isl_pw_aff_max(copyOf(a), copyOf(b)));
    else if (constantOf(a) || constantOf(b))
      both = constantOf(b) ? masked(a, *constantOf(b)) : masked(b, *constantOf(a));
    if (both == nullptr || op == Op::And)
      return both;
    return checked(isl_pw_aff_add(isl_pw_aff_add(copyOf(a), copyOf(b)),
                                  isl_pw_aff_scale_val(both, number(op == Op::Or ? -1 : -2))));
  }

  [[nodiscard]] isl_pw_aff *byConstant(Op op, size_t a, int64_t b) const {
    const bool shifts = op == Op::ShiftLeft || op == Op::ShiftRight;
    if (shifts ? b < 0 || b > kMaxShiftAmount : op != Op::Multiply && b <= 0)
      return nullptr;
    switch (op) {
    case Op::Multiply:
      return checked(isl_pw_aff_scale_val(copyOf(a), number(b)));
    case Op::ShiftLeft:
      return checked(isl_pw_aff_scale_val(copyOf(a), number(int64_t{1} << b)));
    case Op::ShiftRight:
      return checked(
          isl_pw_aff_floor(isl_pw_aff_scale_down_val(copyOf(a), number(int64_t{1} << b))));
    default:
      return checked(
          (op == Op::Divide ? isl_pw_aff_tdiv_q : isl_pw_aff_tdiv_r)(copyOf(a), term(b)));
    }
  }

  [[nodiscard]] isl_pw_aff *wrapped(size_t a, uint32_t bits) const {
    if (bits > kMaxShiftAmount)
      return nullptr;
    const int64_t half = int64_t{1} << (bits - 1);
    isl_pw_aff *result = isl_pw_aff_sub(
        isl_pw_aff_mod_val(isl_pw_aff_add(copyOf(a), term(half)), number(2 * half)), term(half));
    const Owned<isl_set, isl_set_free> changed(
        checked(isl_pw_aff_ne_set(isl_pw_aff_copy(result), copyOf(a))));
    if (checked(isl_set_is_empty(changed.get())) == 0)
      return result;
    isl_pw_aff_free(result);
    return copyOf(a);
  }

  [[nodiscard]] isl_pw_aff *translate(const Formula::Node &node) const {
    const auto [a, b, c] = node.operands;
    switch (node.op) {
    case Op::Term:
      return term(node.term);
    case Op::Lookup:
      return nullptr;
    case Op::Signed:
      return wrapped(a, node.immediate);
    case Op::Add:
      return checked(isl_pw_aff_add(copyOf(a), copyOf(b)));
    case Op::Subtract:
      return checked(isl_pw_aff_sub(copyOf(a), copyOf(b)));
    case Op::And:
    case Op::Or:
    case Op::Xor:
      return bitwise(node.op, a, b);
    case Op::Equal:
      return choice(isl_pw_aff_eq_set(copyOf(a), copyOf(b)), term(-1), term(0));
    case Op::Less:
      return choice(isl_pw_aff_lt_set(copyOf(a), copyOf(b)), term(-1), term(0));
    case Op::Select:
      return choice(isl_pw_aff_non_zero_set(copyOf(a)), copyOf(b), copyOf(c));
    default:
      if (node.op == Op::Multiply && constantOf(a))
        return byConstant(node.op, b, *constantOf(a));
      return constantOf(b) ? byConstant(node.op, a, *constantOf(b)) : nullptr;
    }
  }

  const Formula &formula_;
  const Region &domain_;
  std::vector<Function> values_;
  std::vector<bool> truths_;
};

class FormulaWriter {
public:
  /// Rounds down.
  uint32_t expression(isl_aff *taken) {
    Owned<isl_aff, isl_aff_free> whole(checked(taken));
    const int64_t divisor = takeInteger(isl_aff_get_denominator_val(whole.get()));
    whole.reset(
        checked(isl_aff_scale_val(whole.release(), isl_val_int_from_si(context(), divisor))));
    plan::Affine linear = takeInteger(isl_aff_get_constant_val(whole.get()));
    for (int i = 0; i < isl_aff_dim(whole.get(), isl_dim_in); ++i)
      linear = linear + plan::Affine::variable(i) *
                            takeInteger(isl_aff_get_coefficient_val(whole.get(), isl_dim_in, i));
    uint32_t sum = term(linear);
    for (int i = 0; i < isl_aff_dim(whole.get(), isl_dim_div); ++i) {
      const int64_t factor = takeInteger(isl_aff_get_coefficient_val(whole.get(), isl_dim_div, i));
      if (factor == 0)
        continue;
      uint32_t part = expression(isl_aff_get_div(whole.get(), i));
      if (factor != 1)
        part = add(Op::Multiply, part, term(factor));
      sum = sum == term(0) ? part : add(Op::Add, sum, part);
    }
    return quotient(sum, divisor);
  }

  uint32_t condition(isl_set *taken) {
    const Owned<isl_set, isl_set_free> points(checked(isl_set_compute_divs(taken)));
    const Owned<isl_basic_set_list, isl_basic_set_list_free> parts(
        checked(isl_set_get_basic_set_list(points.get())));
    uint32_t any = term(0);
    for (int i = 0; i < isl_basic_set_list_size(parts.get()); ++i) {
      const Owned<isl_basic_set, isl_basic_set_free> part(
          isl_basic_set_list_get_at(parts.get(), i));
      const uint32_t all = conjunction(part.get());
      any = i == 0 ? all : add(Op::Or, any, all);
    }
    return any;
  }

  /// Without the nodes that `result` does not need.
  Formula finish(uint32_t result) const {
    std::vector<bool> needed(result + 1);
    needed[result] = true;
    for (uint32_t i = result + 1; i-- > 0;)
      for (size_t k = 0; needed[i] && k < operandCount(nodes_[i].op); ++k)
        needed[nodes_[i].operands[k]] = true;
    Formula formula;
    std::vector<uint32_t> renumbered;
    for (uint32_t i = 0; i <= result; ++i) {
      renumbered.push_back(formula.nodes.size());
      if (!needed[i])
        continue;
      Formula::Node &node = formula.nodes.emplace_back(nodes_[i]);
      for (size_t k = 0; k < operandCount(node.op); ++k)
        node.operands[k] = renumbered[node.operands[k]];
    }
    return formula;
  }

private:
  uint32_t add(const Formula::Node &node) {
    const auto [known, isNew] = numbers_.try_emplace(node, nodes_.size());
    if (isNew)
      nodes_.push_back(node);
    return known->second;
  }
  uint32_t add(Op op, uint32_t a, uint32_t b, uint32_t c = 0) { return add({op, {a, b, c}}); }
  uint32_t term(const plan::Affine &affine) { return add({.term = affine}); }

  uint32_t quotient(uint32_t dividend, int64_t divisor) {
    if (divisor == 1)
      return dividend;
    if (std::has_single_bit<uint64_t>(divisor))
      return add(Op::ShiftRight, dividend, term(std::countr_zero<uint64_t>(divisor)));
    const uint32_t isNegative = add(Op::Less, dividend, term(0));
    const uint32_t lowered = add(Op::Add, dividend, term(1 - divisor));
    const uint32_t moved = add(Op::Select, isNegative, lowered, dividend);
    return add(Op::Divide, moved, term(divisor));
  }

  uint32_t conjunction(isl_basic_set *convex) {
    const Owned<isl_constraint_list, isl_constraint_list_free> constraints(
        checked(isl_basic_set_get_constraint_list(convex)));
    uint32_t all = term(-1);
    for (int i = 0; i < isl_constraint_list_size(constraints.get()); ++i) {
      const Owned<isl_constraint, isl_constraint_free> constraint(
          isl_constraint_list_get_at(constraints.get(), i));
      if (isl_constraint_is_div_constraint(constraint.get()) == isl_bool_true)
        continue;
      const bool isEquality = isl_constraint_is_equality(constraint.get()) == isl_bool_true;
      const uint32_t value = expression(isl_constraint_get_aff(constraint.get()));
      const uint32_t holds =
          add(isEquality ? Op::Equal : Op::Less, term(isEquality ? 0 : -1), value);
      all = all == term(-1) ? holds : add(Op::And, all, holds);
    }
    return all;
  }

  std::vector<Formula::Node> nodes_;
  std::map<Formula::Node, uint32_t> numbers_;
};

} // namespace

isl_pw_aff *toIsl(const Formula &formula, const Region &domain) {
  return formula.nodes.size() > kMaxFormulaNodes ? nullptr : FormulaReader(formula, domain).run();
}

Formula takeFormula(isl_aff *expression) {
  FormulaWriter writer;
  return writer.finish(writer.expression(expression));
}

Formula takeCondition(isl_set *points) {
  FormulaWriter writer;
  return writer.finish(writer.condition(points));
}

} // namespace wavegate::grid::isl
