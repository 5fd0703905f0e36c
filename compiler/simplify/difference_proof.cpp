// A slot may assume what is known of its neighbours, since they come before it. Under that, every
// path through its comparisons is followed in a zone, and the class's bounds are widened to hold
// the outcome. Once no bound moves, they hold for a grid of any size. Only what a slot does counts,
// and not how it is spelled.
#include "compiler/simplify/difference_proof.h"

#include "compiler/simplify/zone.h"

#include <llvm/IR/Constants.h>

#include <map>

namespace wavegate::simplify {
namespace {

using plan::Interval;

/// A bound that has moved this often is given up.
constexpr int kMaxMoves = 100;
/// In entries of a zone that are visited.
constexpr int64_t kMaxProofWork = int64_t{1} << 25;
constexpr size_t kMaxZoneVariables = 96;
constexpr Interval kTrueValue{-1, -1};
constexpr Interval kFalseValue{0, 0};

/// Follows the paths of one class. The zone's variables are zero, the cells, the public forms and
/// the sums that are not a variable plus a constant.
class PathExplorer {
public:
  PathExplorer(const grid::Unit &unit, const grid::Region &region, const Window &window,
               size_t number, const LevelCode &code, int64_t &work)
      : window_(window), number_(number), code_(code), work_(work), values_(code.nodes.size()),
        variableOf_(code.nodes.size()), variables_(1 + window.cells()) {
    forms_[0] = 0;
    for (size_t cell = 0; cell < window.cells(); ++cell)
      if (const std::optional<plan::Affine> &form = window.publicValue(number, cell))
        valueOf(*form);
    for (size_t i = 0; i < code.nodes.size(); ++i) {
      const Node &node = code.nodes[i];
      if (node.kind == Node::Kind::Form)
        valueOf(node.form);
      else if ((node.kind == Node::Kind::Raise || node.kind == Node::Kind::Lower) &&
               !isSingle(code.nodes[node.operands[1]].range))
        variableOf_[i] = variables_++;
    }
    if (variables_ > kMaxZoneVariables)
      throw KeepsValues{"its slots are too large for the proof"};
    describeSurroundings(unit, region);
  }

  /// The differences that the slots can give, or none while a neighbour has none yet.
  std::vector<std::vector<Interval>> run(std::span<const ClassFacts> facts) {
    differences_.assign(code_.results.size(), std::vector<Interval>(window_.cells()));
    numbers.assign(code_.nodes.size(), {});
    if (Zone zone = *surroundings_; assumeNeighbours(facts, zone))
      follow(0, std::move(zone));
    return std::move(differences_);
  }

  std::vector<Interval> numbers;

private:
  /// A variable plus one of these.
  struct Value {
    size_t variable = 0;
    Interval plus;
  };

  Value valueOf(const plan::Affine &form) {
    const auto [entry, isNew] = forms_.try_emplace(form - form.constant(), variables_);
    variables_ += isNew;
    return {entry->second, clipped({form.constant(), form.constant()})};
  }

  void describeSurroundings(const grid::Unit &unit, const grid::Region &region) {
    Zone &zone = surroundings_.emplace(variables_);
    bool holds = true;
    for (const auto &[first, a] : forms_)
      for (const auto &[second, b] : forms_)
        holds &= a >= b || zone.confine(a, b, clipped(region.range(first - second)));
    for (size_t cell = window_.cell(1); cell < window_.cells(); ++cell) {
      const size_t store = window_.levels()[cell % window_.levels().size()];
      if (const std::optional<plan::Affine> &form = window_.publicValue(number_, cell))
        holds &= zone.confine(1 + cell, valueOf(*form).variable, valueOf(*form).plus);
      else if (!window_.neighbour(number_, window_.placeOf(cell)).classes.empty())
        holds &= zone.confine(1 + cell, 0, toInterval(unit.stores[store].range));
    }
    if (!holds)
      throw std::logic_error("the surroundings of a slot contradict each other");
  }

  bool assumeNeighbours(std::span<const ClassFacts> facts, Zone &zone) {
    const size_t levels = code_.results.size();
    for (size_t cell = window_.cell(1); cell < window_.cells(); ++cell) {
      const size_t place = window_.placeOf(cell);
      const std::vector<size_t> &classes = window_.neighbour(number_, place).classes;
      for (size_t theirs = 0; theirs < window_.cells() && !classes.empty(); ++theirs) {
        const std::optional<size_t> beyond = window_.beyond(place, window_.placeOf(theirs));
        if (!beyond)
          continue;
        Interval known;
        for (const size_t slots : classes)
          known = known.hull(facts[slots].differences[cell % levels][theirs]);
        if (known.empty() ||
            !confine(zone, {1 + cell, kFalseValue},
                     {1 + window_.cell(*beyond, theirs % levels), kFalseValue}, known))
          return false;
      }
    }
    return true;
  }

  void payForZone() {
    work_ += variables_ * variables_;
    if (work_ > kMaxProofWork)
      throw KeepsValues{"its slots have too many paths for the proof"};
  }

  bool confine(Zone &zone, const Value &a, const Value &b, Interval values) {
    payForZone();
    return zone.confine(a.variable, b.variable, values + b.plus + -a.plus);
  }

  static Interval distance(const Zone &zone, const Value &a, const Value &b) {
    return zone.difference(a.variable, b.variable) + a.plus + -b.plus;
  }

  void setNumber(size_t node, Interval values) {
    values_[node] = {0, values};
    numbers[node] = numbers[node].hull(values);
  }

  void follow(size_t first, Zone zone) {
    work_ += code_.nodes.size() - first;
    for (size_t i = first; i < code_.nodes.size(); ++i) {
      const Node &node = code_.nodes[i];
      const Value a = values_[node.operands[0]];
      const Value b = values_[node.operands[1]];
      switch (node.kind) {
      case Node::Kind::Cell:
        values_[i] = {1 + node.cell, kFalseValue};
        break;
      case Node::Kind::Form:
        values_[i] = valueOf(node.form);
        break;
      case Node::Kind::Raise:
      case Node::Kind::Lower:
        values_[i] = {a.variable, a.plus + (node.kind == Node::Kind::Raise ? b.plus : -b.plus)};
        if (const Value own{variableOf_[i], kFalseValue};
            !isSingle(b.plus) && own.variable != 0 &&
            !confine(zone, own, std::exchange(values_[i], own), kFalseValue))
          return;
        break;
      case Node::Kind::Choose:
        if (!isSingle(a.plus))
          return followBothWays(i, zone);
        values_[i] = values_[node.operands[a.plus.low != 0 ? 1 : 2]];
        break;
      case Node::Kind::Less:
      case Node::Kind::Equal:
        return followOutcomes(i, zone);
      case Node::Kind::Distance:
      case Node::Kind::Derived: {
        const Interval found =
            node.kind == Node::Kind::Derived ? derive(node) : distance(zone, a, b);
        const Interval values{std::max(found.low, node.range.low),
                              std::min(found.high, node.range.high)};
        if (values.empty())
          return;
        setNumber(i, values);
        break;
      }
      case Node::Kind::Opaque:
        setNumber(i, node.range);
      }
    }
    for (size_t level = 0; level < code_.results.size(); ++level) {
      for (size_t cell = 0; cell < window_.cells(); ++cell) {
        const Value other = window_.placeOf(cell) == 0 ? values_[code_.results[cell]]
                                                       : Value{1 + cell, kFalseValue};
        Interval &found = differences_[level][cell];
        found = found.hull(distance(zone, values_[code_.results[level]], other));
      }
    }
  }

  void followBothWays(size_t choice, const Zone &zone) {
    Interval &condition = values_[code_.nodes[choice].operands[0]].plus;
    const Interval before = condition;
    for (const Interval outcome : {kTrueValue, kFalseValue}) {
      payForZone();
      condition = outcome;
      follow(choice, zone);
    }
    condition = before;
  }

  void followOutcomes(size_t comparison, const Zone &zone) {
    const Node &node = code_.nodes[comparison];
    const auto tryOutcome = [&](Interval difference, bool holds) {
      Zone narrower = zone;
      if (!confine(narrower, values_[node.operands[0]], values_[node.operands[1]], difference))
        return;
      setNumber(comparison, holds ? kTrueValue : kFalseValue);
      follow(comparison + 1, std::move(narrower));
    };
    const bool isEquality = node.kind == Node::Kind::Equal;
    tryOutcome({-kUnbounded, -1}, !isEquality);
    tryOutcome({isEquality, kUnbounded}, false);
    if (isEquality)
      tryOutcome({0, 0}, true);
  }

  [[nodiscard]] Interval derive(const Node &node) const {
    const auto &instruction = llvm::cast<llvm::Instruction>(*node.source);
    const Interval a = values_[node.operands[0]].plus;
    const Interval b = instruction.isCast() ? a : values_[node.operands[1]].plus;
    const unsigned width = instruction.getOperand(0)->getType()->getIntegerBitWidth();
    if (llvm::isa<llvm::SelectInst>(instruction)) {
      const Interval c = values_[node.operands[2]].plus;
      return !isSingle(a) ? b.hull(c) : a.low != 0 ? b : c;
    }
    if (reachOf(a.hull(b)) >= kUnbounded / 2)
      return node.range;
    const llvm::ConstantRange left = grid::toRange(a, width);
    if (const auto *cast = llvm::dyn_cast<llvm::CastInst>(&instruction))
      return toInterval(left.castOp(cast->getOpcode(), cast->getType()->getIntegerBitWidth()));
    const llvm::ConstantRange right = grid::toRange(b, width);
    if (const auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction))
      return left.icmp(comparison->getPredicate(), right)          ? kTrueValue
             : left.icmp(comparison->getInversePredicate(), right) ? kFalseValue
                                                                   : node.range;
    return toInterval(
        left.binaryOp(llvm::cast<llvm::BinaryOperator>(instruction).getOpcode(), right));
  }

  const Window &window_;
  size_t number_;
  const LevelCode &code_;
  int64_t &work_;
  std::vector<Value> values_;      // By node, on the present path.
  std::vector<size_t> variableOf_; // By node, or 0.
  size_t variables_;
  std::map<plan::Affine, size_t> forms_; // The forms without a constant, and their variables.
  std::optional<Zone> surroundings_;
  std::vector<std::vector<Interval>> differences_;
};

} // namespace

std::optional<size_t> ClassFacts::winnerOf(const Node &choice) const {
  if (!isDecided(choice.operands[0]))
    return std::nullopt;
  return choice.operands[numbers[choice.operands[0]].low != 0 ? 1 : 2];
}

std::vector<const Node *> ClassFacts::liveSources() const {
  std::vector<bool> live(code.nodes.size());
  // Nothing can read a level that has no link.
  for (size_t level = 0; level < code.results.size(); ++level)
    if (reachOf(differences[level][0]) <= kMaxLink)
      live[code.results[level]] = true;
  for (const auto &[instruction, node] : code.measures)
    live[node] = true;
  std::vector<const Node *> sources;
  for (size_t i = live.size(); i-- > 0;) {
    const Node &node = code.nodes[i];
    const auto [a, b, c] = node.operands;
    if (!live[i] || isDecided(i))
      continue;
    if (node.kind == Node::Kind::Cell || node.kind == Node::Kind::Form)
      sources.push_back(&node);
    else if (node.kind == Node::Kind::Choose && winnerOf(node))
      live[*winnerOf(node)] = true;
    else if (node.kind == Node::Kind::Choose)
      live[a] = live[b] = live[c] = true;
    else if (node.kind != Node::Kind::Opaque && node.kind != Node::Kind::Derived)
      live[a] = live[b] = true;
  }
  return sources;
}

std::vector<ClassFacts> proveDifferences(const grid::Unit &unit, const grid::Grid &grid,
                                         const Window &window, int64_t &work) {
  std::vector<ClassFacts> facts;
  facts.reserve(grid.classes.size());
  std::vector<PathExplorer> explorers;
  for (const grid::SlotClass &slots : grid.classes) {
    facts.push_back({readLevelCode(unit, window, facts.size(), slots),
                     {window.levels().size(), std::vector<Interval>(window.cells())}});
    explorers.emplace_back(unit, slots.region, window, explorers.size(), facts.back().code, work);
  }
  std::map<const int64_t *, int> moves;
  // For an upper bound, or the negative of a lower one. A far one rises in long strides.
  const auto raised = [&](const int64_t &end, int64_t needed) {
    const int count = ++moves[&end];
    if (count > kMaxMoves || (count > 1 && needed > kMaxLink))
      return kUnbounded;
    return count > 1 && needed < -kMaxLink ? needed / 2 : needed;
  };
  for (bool moved = true; std::exchange(moved, false);) {
    for (size_t i = 0; i < facts.size(); ++i) {
      const std::vector<std::vector<Interval>> found = explorers[i].run(facts);
      facts[i].numbers = std::move(explorers[i].numbers);
      // No later iteration could mend this, and the iterations of such a grid are many.
      const auto isForm = [](const Node *node) { return node->kind == Node::Kind::Form; };
      if (!found[0][0].empty() && !window.isOnBorder(i) &&
          llvm::any_of(facts[i].liveSources(), isForm))
        throw KeepsValues{kNeedsValue};
      for (const auto &[bounds, more] : llvm::zip(facts[i].differences, found)) {
        for (const auto &[bound, values] : llvm::zip(bounds, more)) {
          const Interval wider = bound.hull(values);
          moved |= wider != bound;
          if (wider.low != bound.low)
            bound.low = -raised(bound.low, -wider.low);
          if (wider.high != bound.high)
            bound.high = raised(bound.high, wider.high);
        }
      }
    }
  }
  for (const ClassFacts &each : facts)
    if (each.differences[0][0].empty())
      throw KeepsValues{"a slot does not reach a neighbour whose difference is needed"};
  return facts;
}

} // namespace wavegate::simplify
