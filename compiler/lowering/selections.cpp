#include "compiler/lowering/selections.h"

#include "compiler/lowering/loop_nest.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;
using Offers = std::vector<Term>;

constexpr size_t kMaxOffers = 64;
constexpr int64_t kMaxOfferBits = 1 << 13;

/// Reads a value of a variable as its start, replaced by each of some offers that is taken.
class Replacements {
public:
  Replacements(LoopBody &body, Carriers &carriers, size_t variable, Value *start)
      : body_(body), carriers_(carriers), variable_(variable), known_{{start, Offers()}} {}

  const std::optional<Offers> &before(Value *value) {
    value = body_.bare(value);
    if (const auto found = known_.find(value); found != known_.end())
      return found->second;
    std::optional<Offers> offers = follow(value);
    return known_[value] = offers && offers->size() <= kMaxOffers ? offers : std::nullopt;
  }

private:
  std::optional<Offers> follow(Value *value) {
    auto *choice = llvm::dyn_cast_or_null<llvm::SelectInst>(body_.instructionOf(value));
    if (choice == nullptr)
      return std::nullopt;
    std::array arms = {choice->getTrueValue(), choice->getFalseValue()};
    // `if (flag) flag = true` replaces nothing.
    for (size_t k = 0; k < 2; ++k)
      if (arms[k] == body_.integers.constant(k == 0 ? -1 : 0) &&
          carriers_.of(choice->getCondition())[variable_] && before(choice->getCondition()))
        arms[k] = choice->getCondition();
    std::array<std::optional<Offers>, 2> offers;
    for (size_t k = 0; k < 2; ++k)
      if (carriers_.of(arms[k])[variable_])
        offers[k] = before(arms[k]);
    for (size_t k = 0; k < 2; ++k) {
      if (offers[k] && !carriers_.of(arms[1 - k])[variable_]) {
        offers[1 - k] = offers[k];
        offers[1 - k]->push_back({arms[1 - k]});
      }
    }
    if (!offers[0] || !offers[1])
      return std::nullopt;
    const size_t common = std::ranges::mismatch(*offers[0], *offers[1]).in1 - offers[0]->begin();
    Offers all(offers[0]->begin(), offers[0]->begin() + common);
    for (size_t k = 0; k < 2; ++k)
      for (const Term &offer : llvm::drop_begin(*offers[k], common))
        splitCondition(body_, choice->getCondition(), k == 0, all.emplace_back(offer).conditions);
    return all;
  }

  LoopBody &body_;
  Carriers &carriers_;
  size_t variable_;
  std::map<const Value *, std::optional<Offers>> known_;
};

class SelectionFinder {
public:
  SelectionFinder(LoopBody &body, std::span<const LoopScalar> variables, Carriers &carriers)
      : body_(body), variables_(variables), carriers_(carriers), readers_(variables.size()),
        isTaken_(variables.size()) {
    for (size_t i = 0; i < variables.size(); ++i) {
      replacements_.emplace_back(body, carriers, i, variables[i].start);
      for (const unsigned source : carriers.of(variables[i].end).set_bits())
        if (source != i)
          readers_[source].push_back(i);
    }
    for (const Equation *equation : body.equations)
      isTaken_ |= carriers.of(equation->value);
    for (const grid::Narrowing &narrowing : body.narrowings)
      if (narrowing.concern != grid::Narrowing::Concern::None)
        isTaken_ |= carriers.of(narrowing.value);
  }

  std::vector<Selection> run() {
    std::vector<Selection> selections;
    for (size_t i = 0; i < variables_.size(); ++i) {
      if (variables_[i].start == nullptr || isTaken_[i])
        continue;
      std::optional<Selection> found = ledBy(i);
      if (!found)
        found = lastOf(i);
      if (!found || !isWorthwhile(*found))
        continue;
      isTaken_.set(i);
      for (const size_t member : llvm::make_first_range(found->values))
        isTaken_.set(member);
      selections.push_back(std::move(*found));
    }
    return selections;
  }

private:
  using Conditions = decltype(Term::conditions);

  [[nodiscard]] bool isFree(Value *value) { return carriers_.of(value).none(); }
  [[nodiscard]] bool areFree(const Term &offer) {
    return isFree(offer.value) && llvm::all_of(llvm::make_first_range(offer.conditions),
                                               [&](Value *each) { return isFree(each); });
  }

  [[nodiscard]] bool areSame(const Conditions &a, const Conditions &b) {
    const auto isSubset = [&](const Conditions &some, const Conditions &all) {
      return llvm::all_of(some, [&](const auto &x) {
        return llvm::any_of(all, [&](const auto &y) {
          return x.second == y.second && body_.areSame(x.first, y.first);
        });
      });
    };
    return isSubset(a, b) && isSubset(b, a);
  }

  /// Those of a variable that only its own result reads.
  std::optional<Offers> offersOfFollower(size_t variable) {
    return variables_[variable].start == nullptr || isTaken_[variable] ||
                   !readers_[variable].empty()
               ? std::nullopt
               : replacements_[variable].before(variables_[variable].end);
  }

  /// A public choice takes no gates in order, and may be needed as a constant.
  [[nodiscard]] bool isWorthwhile(const Selection &selection) {
    int64_t bits = 0;
    for (const size_t member : llvm::make_first_range(selection.values))
      bits += variables_[member].type->bits;
    const auto isSecret = [&](Value *value) {
      return value != nullptr && body_.partiesOf(value, kBothParties) != 0;
    };
    return bits <= kMaxOfferBits && llvm::any_of(selection.offers, [&](const Term &offer) {
             return isSecret(offer.value) ||
                    llvm::any_of(llvm::make_first_range(offer.conditions), isSecret);
           });
  }

  [[nodiscard]] std::optional<Accumulation> accumulationOf(size_t variable, Value *end) {
    return findAccumulation(body_, variables_[variable].start, end, *variables_[variable].type,
                            [&](Value *value) { return carriers_.of(value)[variable]; });
  }

  /// Adds a variable whose offers are made when the selection's are. `passes` takes each offer's
  /// test of the leader out of its conditions.
  bool addFollower(Selection &selection, size_t variable, std::optional<Offers> offers,
                   llvm::function_ref<bool(size_t number, Conditions &)> passes) {
    if (!offers || offers->size() != selection.offers.size())
      return false;
    Values values;
    for (auto [number, offer] : llvm::enumerate(*offers)) {
      if (!passes(number, offer.conditions) || !areFree(offer) ||
          !areSame(offer.conditions, selection.offers[number].conditions))
        return false;
      values.push_back(offer.value);
    }
    selection.values[variable] = std::move(values);
    return true;
  }

  std::optional<Selection> lastOf(size_t variable) {
    const std::optional<Offers> offers = offersOfFollower(variable);
    if (!offers || offers->empty() || accumulationOf(variable, variables_[variable].end))
      return std::nullopt;
    Selection selection;
    for (const Term &offer : *offers)
      selection.offers.push_back({nullptr, false, offer.conditions});
    for (size_t other = variable; other < variables_.size(); ++other)
      if (!addFollower(selection, other, offersOfFollower(other),
                       [](size_t, auto &) { return true; }) &&
          other == variable)
        return std::nullopt;
    return selection;
  }

  /// Takes a condition that is not free out of some, and returns it with the value that it tests.
  std::optional<std::pair<HeldTest, Value *>> takeTest(Conditions &conditions) {
    const auto found = llvm::find_if(conditions, [&](auto &each) { return !isFree(each.first); });
    if (found == conditions.end())
      return std::nullopt;
    const auto [condition, truth] = *found;
    std::erase(conditions, std::pair(condition, truth));
    const auto *test = llvm::dyn_cast_or_null<llvm::ICmpInst>(body_.instructionOf(condition));
    if (test == nullptr)
      return {{{Op::Equal, true, !truth, body_.integers.constant(0)}, condition}};
    const bool isHeldFirst = isFree(test->getOperand(1));
    Value *other = test->getOperand(isHeldFirst ? 1 : 0);
    if (!isFree(other))
      return std::nullopt;
    if (const llvm::APInt *number = Integers::known(other))
      other = body_.integers.constant(*number);
    return {{{test->isEquality() ? Op::Equal : Op::Less, isHeldFirst, truth, other},
             test->getOperand(isHeldFirst ? 0 : 1)}};
  }

  /// The same, if the test has the form of the selection's. The first one gives it that form.
  std::optional<std::pair<HeldTest, Value *>> takeTestOf(Selection &selection,
                                                         Conditions &conditions) {
    const auto found = takeTest(conditions);
    if (!found)
      return std::nullopt;
    if (selection.test.other == nullptr)
      selection.test = found->first;
    const auto formOf = [](const HeldTest &test) {
      return std::tuple(test.op, test.isHeldFirst, test.truth);
    };
    return formOf(found->first) == formOf(selection.test) ? found : std::nullopt;
  }

  std::optional<Selection> ledBy(size_t leader) {
    std::optional<Accumulation> extreme = accumulationOf(leader, variables_[leader].end);
    if (extreme && (extreme->op == Op::Min || extreme->op == Op::Max))
      return readers_[leader].empty() ? std::nullopt : bestOf(leader, *extreme);
    return firstOf(leader);
  }

  std::optional<Selection> bestOf(size_t leader, const Accumulation &extreme) {
    Selection selection{leader};
    for (const Term &term : extreme.terms) {
      Term &offer = selection.offers.emplace_back(Term{term.value});
      for (const auto &[condition, truth] : term.conditions)
        splitCondition(body_, condition, truth, offer.conditions);
      if (!areFree(offer) || selection.offers.size() > kMaxOffers)
        return std::nullopt;
    }
    const auto beatsHeld = [&](size_t number, Conditions &conditions) {
      const auto found = takeTestOf(selection, conditions);
      if (!found)
        return false;
      const auto &[test, held] = *found;
      const std::optional<Accumulation> earlier = accumulationOf(leader, held);
      return test.op == Op::Less && (test.isHeldFirst == test.truth) == (extreme.op == Op::Max) &&
             body_.areSame(test.other, extreme.terms[number].value) &&
             (number == 0
                  ? body_.bare(held) == variables_[leader].start
                  : earlier && earlier->op == extreme.op &&
                        std::ranges::equal(earlier->terms, std::span(extreme.terms).first(number)));
    };
    for (const size_t follower : readers_[leader])
      if (!addFollower(selection, follower, offersOfFollower(follower), beatsHeld))
        return std::nullopt;
    return selection;
  }

  std::optional<Selection> firstOf(size_t leader) {
    const std::optional<Offers> own = replacements_[leader].before(variables_[leader].end);
    if (!own || own->empty())
      return std::nullopt;
    Selection selection{leader};
    const auto isOpen = [&](size_t number, Conditions &conditions) {
      const auto found = takeTestOf(selection, conditions);
      if (!found)
        return false;
      const auto &[test, held] = *found;
      const std::optional<Offers> &earlier = replacements_[leader].before(held);
      return Integers::known(test.other) != nullptr && test.other == selection.test.other &&
             earlier && std::ranges::equal(*earlier, std::span(*own).first(number));
    };
    for (auto [number, offer] : llvm::enumerate(Offers(*own))) {
      // A flag has one closed value, so it may be set again.
      if (!(variables_[leader].type->bits == 1 && areFree(offer)) &&
          (!isOpen(number, offer.conditions) || !areFree(offer)))
        return std::nullopt;
      selection.offers.push_back({nullptr, false, offer.conditions});
      selection.values[leader].push_back(offer.value);
    }
    for (const size_t follower : readers_[leader])
      if (!addFollower(selection, follower, offersOfFollower(follower), isOpen))
        return std::nullopt;
    const auto closes = [&](Value *value) {
      Value *staysOpen = selection.test.on(value, body_.integers);
      return body_.ranges().of(staysOpen) == llvm::APInt(1, 0);
    };
    return selection.test.other != nullptr && llvm::all_of(selection.values[leader], closes)
               ? std::optional(selection)
               : std::nullopt;
  }

  LoopBody &body_;
  std::span<const LoopScalar> variables_;
  Carriers &carriers_;
  std::deque<Replacements> replacements_;
  std::vector<std::vector<size_t>> readers_; // The other variables that each one feeds.
  llvm::SmallBitVector isTaken_;             // By a selection, or by code that needs each value.
};

/// The bits that one value of each offer takes in the number that is folded.
struct Field {
  Field(LoopBody &body, const Values &values) {
    unsigned width = 1;
    for (const Value *value : values)
      width = std::max(width, Integers::widthOf(value));
    auto all = llvm::ConstantRange::getEmpty(width);
    for (const Value *value : values)
      all = all.unionWith(body.ranges().of(value).sextOrTrunc(width), llvm::ConstantRange::Signed);
    isSigned = !all.isAllNonNegative();
    if (const llvm::APInt *only = all.getSingleElement())
      constant = body.integers.constant(*only);
    else
      bits = grid::magnitudeBits(all);
    flips = body.integers.constant(0);
  }

  /// Makes the field greatest, as an unsigned number, for the best value.
  void rank(bool isGreatestBest, Integers &integers) {
    llvm::APInt mask = llvm::APInt::getLowBitsSet(bits + 1, isGreatestBest ? 0 : bits);
    if (isSigned && bits > 0)
      mask.flipBit(bits - 1);
    flips = integers.constant(mask);
  }

  Value *append(Value *value, Value *above, Integers &integers) const {
    return bits == 0
               ? above
               : integers.join(integers.wrap(integers.apply(Op::BitXor, value, flips), bits, false),
                               bits, above);
  }

  /// Takes the lowest bits off `packed`.
  Value *take(Value *&packed, Integers &integers) const {
    if (bits == 0)
      return constant;
    Value *value = integers.wrap(integers.apply(Op::BitXor, packed, flips), bits, isSigned);
    packed = integers.apply(Op::ShiftRight, packed, integers.constant(bits));
    return value;
  }

  unsigned bits = 0;
  bool isSigned;
  Value *constant = nullptr; ///< If it takes no bits.
  Value *flips;
};

} // namespace

Value *HeldTest::on(Value *held, Integers &integers) const {
  Value *result = isHeldFirst ? integers.apply(op, held, other) : integers.apply(op, other, held);
  return truth ? result : integers.negation(result);
}

std::vector<Selection> findSelections(LoopBody &body, std::span<const LoopScalar> variables,
                                      Carriers &carriers) {
  return SelectionFinder(body, variables, carriers).run();
}

/// An offer is one number. From the top it has whether it is made, its key, and its values.
std::map<size_t, Value *> select(const Selection &selection, LoopBody &body,
                                 const std::string &name, Value *runs,
                                 llvm::function_ref<Value *(size_t)> before) {
  Integers &integers = body.integers;
  HeldTest test = selection.test;
  const bool hasKeys = selection.offers[0].value != nullptr;
  Values keys;
  for (const Term &offer : selection.offers)
    keys.push_back(hasKeys ? offer.value : integers.constant(0));
  Field key(body, keys);
  key.rank(test.isHeldFirst == test.truth, integers);
  Fold fold{Op::Max, body.depth() - 1, integers.constant(0)};
  fold.ranking = {0, !selection.leader || (hasKeys && !test.truth)};
  std::map<size_t, Field> fields;
  for (const auto &[variable, values] : selection.values)
    fold.ranking->unrankedBits += fields.try_emplace(variable, body, values).first->second.bits;

  Value *best = nullptr;
  for (const auto [number, offer] : llvm::enumerate(selection.offers)) {
    Value *isMade = integers.constant(-1);
    for (const auto &[condition, truth] : offer.conditions)
      isMade = integers.both(isMade, truth ? condition : integers.negation(condition));
    Value *packed = key.append(keys[number], integers.wrap(isMade, 1, false), integers);
    for (const auto &[variable, field] : fields)
      packed = field.append(selection.values.at(variable)[number], packed, integers);
    best = best == nullptr ? packed : fold.join(best, packed, integers);
  }
  Equation &all = body.nest.addEquation(body, best, name);
  all.fold = fold;

  Integers &outside = body.parent->integers;
  Value *packed = resultOf(all, body.refer(all, body.indices(body.depth())), *body.parent, runs);
  std::map<size_t, Value *> results;
  for (const auto &[variable, field] : llvm::reverse(fields))
    results[variable] = field.take(packed, outside);
  Value *bestKey = key.take(packed, outside);
  if (hasKeys)
    results[*selection.leader] = test.other = bestKey;
  Value *isTaken = outside.bit(packed, 0);
  if (selection.leader)
    isTaken = outside.both(isTaken, test.on(before(*selection.leader), outside));
  for (auto &[variable, value] : results)
    value = outside.select(isTaken, value, before(variable));
  return results;
}

} // namespace wavegate::lowering
