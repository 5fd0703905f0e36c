// A value is written as a sum of multiples of unknowns, and each condition as such a sum that is
// not negative. Adding conditions to the value cancels unknowns, as in Fourier-Motzkin elimination.
// A choice that the conditions leave open is tried both ways.
#include "compiler/analysis/relations.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/SaveAndRestore.h>

#include <gmpxx.h>

namespace wavegate::grid {
namespace {

using llvm::APInt;
using llvm::ConstantRange;
using llvm::Instruction;
using llvm::Value;

/// Of one case: the operations that it looks back through, and the conditions and facts that it
/// keeps.
constexpr unsigned kMaxRelatedDepth = 8;
constexpr size_t kMaxDecided = 96;
constexpr size_t kMaxFacts = 32;
/// Of one bound: the facts that are added up, and the sums that are tried.
constexpr unsigned kMaxFactsAdded = 3;
constexpr int kMaxSumsTried = 96;
/// Open choices that are tried both ways, one within another.
constexpr unsigned kMaxSplits = 6;

mpz_class bigOf(const APInt &number) {
  const APInt magnitude = number.abs();
  mpz_class big;
  mpz_import(big.get_mpz_t(), magnitude.getNumWords(), -1, sizeof(uint64_t), 0, 0,
             magnitude.getRawData());
  return number.isNegative() ? mpz_class(-big) : big;
}

/// Both ends are included.
struct Span {
  mpz_class low;
  mpz_class high;

  /// An empty range is one that is not known yet.
  static Span of(const ConstantRange &range) {
    const ConstantRange known = range.isEmptySet() ? range.inverse() : range;
    return {bigOf(known.getSignedMin()), bigOf(known.getSignedMax())};
  }

  /// The part of `range` that lies in it.
  [[nodiscard]] ConstantRange cut(const ConstantRange &range) const {
    const Span outer = of(range);
    const unsigned width = range.getBitWidth();
    const mpz_class &least = std::max(low, outer.low);
    const mpz_class &most = std::min(high, outer.high);
    if (least > most || range.isEmptySet())
      return ConstantRange::getEmpty(width);
    const auto fixed = [&](const mpz_class &big) {
      return APInt(width + 4, big.get_str(), 10).trunc(width);
    };
    return ConstantRange::getNonEmpty(fixed(least), fixed(most) + 1);
  }
};

/// A constant plus multiples of unknowns.
struct Linear {
  mpz_class constant;
  std::map<size_t, mpz_class> factors; ///< None is zero.

  Linear &add(const Linear &other, const mpz_class &factor) {
    constant += other.constant * factor;
    for (const auto &[unknown, own] : other.factors) {
      factors[unknown] += own * factor;
      if (factors[unknown] == 0)
        factors.erase(unknown);
    }
    return *this;
  }
  friend Linear operator+(Linear a, const Linear &b) { return a.add(b, 1); }
  friend Linear operator-(Linear a, const Linear &b) { return a.add(b, -1); }
  friend Linear operator*(const Linear &a, const mpz_class &factor) {
    return Linear().add(a, factor);
  }
};

/// The truth of an i1; for min, max or abs, whether it gives its first operand.
using Decision = std::pair<const Value *, bool>;

/// What follows from some decisions.
class Case {
public:
  Case(const Unit &unit, const Ranges &ranges, std::span<const Decision> decisions)
      : unit_(unit), ranges_(ranges) {
    std::vector<Decision> simple;
    for (const auto &[value, truth] : decisions)
      record(value, truth, simple);
    for (const auto &[value, truth] : simple)
      assume(*llvm::cast<Instruction>(value), truth);
  }

  /// The range of `value`, and a choice that would tell more of it, or null.
  std::pair<ConstantRange, const Value *> examine(const Value *value) {
    const Value *inConditions = std::exchange(open_, nullptr);
    const ConstantRange range = rangeOf(value);
    if (isImpossible_)
      return {ConstantRange::getEmpty(range.getBitWidth()), nullptr};
    return {range, open_ != nullptr ? open_ : inConditions};
  }

private:
  /// Notes a decision with all that it implies, and lists the comparisons among those.
  void record(const Value *value, bool truth, std::vector<Decision> &simple) {
    using namespace llvm::PatternMatch;
    if (const auto *known = llvm::dyn_cast<llvm::ConstantInt>(value)) {
      isImpossible_ |= known->isZero() == truth;
      return;
    }
    const auto [earlier, isNew] = decided_.try_emplace(value, truth);
    isImpossible_ |= earlier->second != truth;
    const Value *a = nullptr;
    const Value *b = nullptr;
    if (!isNew || decided_.size() > kMaxDecided)
      return;
    if (llvm::isa<llvm::ICmpInst>(value) ||
        (llvm::isa<llvm::IntrinsicInst>(value) && !value->getType()->isIntegerTy(1))) {
      simple.emplace_back(value, truth);
    } else if (match(value, m_Not(m_Value(a)))) {
      record(a, !truth, simple);
    } else if (truth ? match(value, m_LogicalAnd(m_Value(a), m_Value(b)))
                     : match(value, m_LogicalOr(m_Value(a), m_Value(b)))) {
      record(a, truth, simple);
      record(b, truth, simple);
    } else if (match(value, m_Select(m_Value(a), m_Zero(), m_Value(b))) && truth) {
      record(a, false, simple);
      record(b, true, simple);
    } else if (match(value, m_Select(m_Value(a), m_Value(b), m_One())) && !truth) {
      record(a, true, simple);
      record(b, false, simple);
    }
  }

  void assume(const Instruction &decision, bool truth) {
    const auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(&decision);
    if (comparison == nullptr) {
      const auto [first, second] = armsOf(decision);
      return addFact(prefersGreater(decision) == truth ? first - second : second - first);
    }
    const Linear gap = gapOf(*comparison);
    if (!comparison->isEquality())
      return addFact(truth ? Linear{-1} - gap : gap);
    if (truth) {
      addFact(gap);
      return addFact(gap * -1);
    }
    const Span gaps = spanOf(gap);
    if (gaps.low >= 0 || gaps.high <= 0)
      addFact(gap * (gaps.low >= 0 ? 1 : -1) - Linear{1});
  }

  /// `fact` is not negative.
  void addFact(const Linear &fact) {
    isImpossible_ |= highest(fact) < 0;
    if (fact.factors.size() == 1) {
      const auto &[unknown, factor] = *fact.factors.begin();
      Span &span = unknowns_[unknown];
      const mpz_class reach = floorOf(fact.constant, abs(factor));
      if (factor > 0)
        span.low = std::max<mpz_class>(span.low, -reach);
      else
        span.high = std::min(span.high, reach);
    } else if (!fact.factors.empty() && facts_.size() < kMaxFacts) {
      facts_.push_back(fact);
    }
  }

  static mpz_class floorOf(const mpz_class &dividend, const mpz_class &divisor) {
    mpz_class quotient;
    mpz_fdiv_q(quotient.get_mpz_t(), dividend.get_mpz_t(), divisor.get_mpz_t());
    return quotient;
  }

  mpz_class highest(const Linear &sum) {
    int tries = kMaxSumsTried;
    mpz_class best = highest(sum, 0, 0, tries);
    for (unsigned depth = 1; depth <= std::min<size_t>(kMaxFactsAdded, facts_.size()); ++depth)
      best = std::min(best, highest(sum, depth, 0, tries));
    return best;
  }

  /// With up to `depth` more facts, other than those in the mask `used`.
  mpz_class highest(const Linear &sum, unsigned depth, uint64_t used, int &tries) {
    ++unit_.relationWork;
    mpz_class best = sum.constant;
    for (const auto &[unknown, factor] : sum.factors)
      best += factor * (factor > 0 ? unknowns_[unknown].high : unknowns_[unknown].low);
    for (size_t i = 0; i < facts_.size() && depth > 0; ++i) {
      for (const auto &[unknown, factor] : facts_[i].factors) {
        const auto own = sum.factors.find(unknown);
        if ((used >> i & 1) != 0 || own == sum.factors.end() || sgn(own->second) == sgn(factor) ||
            --tries < 0)
          continue;
        const Linear next = (sum * abs(factor)).add(facts_[i], abs(own->second));
        best = std::min(
            best, floorOf(highest(next, depth - 1, used | uint64_t{1} << i, tries), abs(factor)));
      }
    }
    return best;
  }

  Span spanOf(const Linear &sum) { return {-highest(sum * -1), highest(sum)}; }
  ConstantRange rangeOf(const Value *value) { return spanOf(formOf(value)).cut(ranges_.of(value)); }

  Linear unknownIn(const ConstantRange &range) {
    if (const APInt *only = range.getSingleElement())
      return {bigOf(*only)};
    unknowns_.push_back(Span::of(range));
    return {0, {{unknowns_.size() - 1, 1}}};
  }

  Linear formOf(const Value *value) {
    if (const auto known = forms_.find(value); known != forms_.end())
      return known->second;
    ++unit_.relationWork;
    const ConstantRange range = ranges_.of(value);
    const auto *instruction = llvm::dyn_cast<Instruction>(value);
    std::optional<Linear> form;
    const llvm::SaveAndRestore depth(depth_, depth_ + (llvm::isa<llvm::CastInst>(value) ? 0 : 1));
    if (instruction != nullptr && !range.isSingleElement() && depth_ <= kMaxRelatedDepth)
      form = range.getBitWidth() == 1 ? formOfTruth(*instruction) : lookInto(*instruction);
    if (!form)
      form = unknownIn(range);
    return forms_.try_emplace(value, *form).first->second;
  }

  Linear gapOf(const llvm::ICmpInst &comparison) {
    const Linear first = formOf(comparison.getOperand(0));
    return first - formOf(comparison.getOperand(1));
  }

  std::optional<Linear> formOfTruth(const Instruction &instruction) {
    if (const auto known = decided_.find(&instruction); known != decided_.end())
      return Linear{known->second ? -1 : 0};
    const auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
    if (comparison == nullptr)
      return std::nullopt;
    const Value *before = open_;
    const Span gaps = spanOf(gapOf(*comparison));
    open_ = before;
    // The lowering makes only eq and slt.
    if (comparison->isEquality() ? gaps.low > 0 || gaps.high < 0 : gaps.low >= 0)
      return Linear{0};
    if (comparison->isEquality() ? gaps.low == gaps.high : gaps.high < 0)
      return Linear{-1};
    return std::nullopt;
  }

  std::optional<Linear> lookInto(const Instruction &instruction) {
    if (const Role *role = unit_.roleOf(&instruction)) {
      if (role->kind == Role::Kind::Size)
        return sizeOf(role->number);
      if (role->kind == Role::Kind::Read)
        return formOfRead(llvm::cast<llvm::CallInst>(instruction), unit_.stores[role->number]);
      return std::nullopt;
    }
    if (llvm::isa<llvm::SelectInst, llvm::IntrinsicInst>(instruction))
      return formOfChoice(instruction);
    if (const std::optional<Linear> exact = formIfExact(instruction))
      return exact;
    Ranges local(unit_);
    for (const Value *operand : instruction.operand_values())
      local.set(operand, rangeOf(operand));
    local.update(instruction);
    ConstantRange range = ranges_.of(&instruction);
    if (!local.of(&instruction).isEmptySet())
      range = range.intersectWith(local.of(&instruction), ConstantRange::Signed);
    Linear result = unknownIn(range);
    if (instruction.isBinaryOp())
      relateToOperands(instruction, result);
    return result;
  }

  Linear sizeOf(size_t number) {
    const auto [known, isNew] = forms_.try_emplace(unit_.sizeFunctions[number]);
    if (isNew)
      known->second = unknownIn(toRange({0, unit_.sizes[number].max}, 64));
    return known->second;
  }

  /// A wire keeps within the bounds that grow with its position.
  Linear formOfRead(const llvm::CallInst &read, const Store &store) {
    Linear value = unknownIn(ranges_.of(&read));
    for (const bool negated : {false, true}) {
      for (const Bound &bound : store.bounds[negated]) {
        if (bound.forms.size() != 1)
          continue;
        const plan::Affine &form = bound.forms[0];
        Linear fact{form.constant()};
        for (size_t v = 0; v < form.variableCount(); ++v)
          if (form.coefficient(v) != 0)
            fact.add(v < unit_.sizes.size() ? sizeOf(v)
                                            : formOf(read.getArgOperand(v - unit_.sizes.size())),
                     form.coefficient(v));
        fact.add(value, negated ? kBoundScale : -kBoundScale);
        // It holds only where the read counts, so it must not rule a case out.
        if (facts_.size() < kMaxFacts && highest(fact) >= 0)
          facts_.push_back(std::move(fact));
      }
    }
    return value;
  }

  static bool prefersGreater(const Instruction &choice) {
    return llvm::cast<llvm::IntrinsicInst>(choice).getIntrinsicID() != llvm::Intrinsic::smin;
  }

  /// Of min, max or abs.
  std::pair<Linear, Linear> armsOf(const Instruction &choice) {
    const Linear first = formOf(choice.getOperand(0));
    return {first,
            llvm::isa<llvm::MinMaxIntrinsic>(choice) ? formOf(choice.getOperand(1)) : first * -1};
  }

  std::optional<Linear> formOfChoice(const Instruction &choice) {
    const Value *before = open_;
    const Value *decision = &choice;
    if (llvm::isa<llvm::SelectInst>(choice)) {
      decision = choice.getOperand(0);
      if (const Linear truth = formOf(decision); truth.factors.empty())
        return formOf(choice.getOperand(truth.constant != 0 ? 1 : 2));
    } else {
      const auto [first, second] = armsOf(choice);
      if (const auto known = decided_.find(&choice); known != decided_.end())
        return known->second ? first : second;
      if (const Span gaps = spanOf(first - second); gaps.low >= 0 || gaps.high <= 0)
        return (gaps.low >= 0) == prefersGreater(choice) ? first : second;
    }
    open_ = before != nullptr || decided_.contains(decision) ? before : decision;
    return std::nullopt;
  }

  /// A cast, or a sum of multiples of the operands, where that cannot overflow.
  std::optional<Linear> formIfExact(const Instruction &instruction) {
    const auto operand = [&](unsigned k) { return formOf(instruction.getOperand(k)); };
    const unsigned width = instruction.getType()->getIntegerBitWidth();
    Span room = Span::of(ConstantRange::getFull(width));
    Linear sum;
    if (instruction.getOpcode() == Instruction::ZExt) {
      // An unsigned store has no room for a sign in between.
      const auto *low = llvm::dyn_cast<llvm::TruncInst>(instruction.getOperand(0));
      sum = low != nullptr ? formOf(low->getOperand(0)) : operand(0);
      room = {0, (mpz_class(1) << instruction.getOperand(0)->getType()->getIntegerBitWidth()) - 1};
    } else if (instruction.isCast()) {
      sum = operand(0);
    } else {
      const Linear a = operand(0);
      const std::optional<Linear> combined = combine(instruction.getOpcode(), a, operand(1), width);
      if (!combined)
        return std::nullopt;
      sum = *combined;
    }
    if (instruction.getOpcode() != Instruction::ZExt && ranges_.isExact(instruction))
      return sum;
    const Span values = spanOf(sum);
    return values.low >= room.low && values.high <= room.high ? std::optional(sum) : std::nullopt;
  }

  static std::optional<Linear> combine(unsigned opcode, const Linear &a, const Linear &b,
                                       unsigned width) {
    if (opcode == Instruction::Add || opcode == Instruction::Sub)
      return opcode == Instruction::Add ? a + b : a - b;
    if (!b.factors.empty())
      return a.factors.empty() && Instruction::isCommutative(opcode) ? combine(opcode, b, a, width)
                                                                     : std::nullopt;
    if (opcode == Instruction::Mul)
      return a * b.constant;
    if (opcode == Instruction::Shl && b.constant >= 0 && b.constant < width)
      return a * (mpz_class(1) << b.constant.get_ui());
    if (opcode == Instruction::Xor && b.constant == -1)
      return Linear{-1} - a;
    return opcode == Instruction::Or && b.constant == 0 ? std::optional(a) : std::nullopt;
  }

  /// Adds what is known of a quotient, a remainder or a masked value.
  void relateToOperands(const Instruction &operation, const Linear &result) {
    const unsigned opcode = operation.getOpcode();
    const bool divides = opcode == Instruction::SDiv || opcode == Instruction::AShr;
    if (!divides && opcode != Instruction::SRem && opcode != Instruction::And)
      return;
    const Linear a = formOf(operation.getOperand(0));
    const Linear b = formOf(operation.getOperand(1));
    const Span first = spanOf(a);
    const Span second = spanOf(b);
    const bool shifts = opcode == Instruction::AShr;
    if (divides && b.factors.empty() && b.constant > 0 &&
        (!shifts || b.constant < operation.getType()->getIntegerBitWidth())) {
      const mpz_class divisor = shifts ? mpz_class(1) << b.constant.get_ui() : b.constant;
      const Linear rest = a - result * divisor;
      const Linear most{divisor - 1};
      addFact(shifts || first.low >= 0 ? rest : rest + most);
      return addFact(shifts || first.high > 0 ? most - rest : rest * -1);
    }
    if (first.low >= 0)
      addFact(a - result);
    if (opcode == Instruction::And && second.low >= 0)
      addFact(b - result);
    if (opcode == Instruction::SRem && second.low > 0)
      addFact(b - result - Linear{1});
  }

  const Unit &unit_;
  const Ranges &ranges_;
  llvm::DenseMap<const Value *, bool> decided_;
  std::map<const Value *, Linear> forms_;
  std::vector<Span> unknowns_;
  std::vector<Linear> facts_;
  const Value *open_ = nullptr;
  unsigned depth_ = 0;
  bool isImpossible_ = false;
};

ConstantRange rangeInCases(const Unit &unit, const Ranges &ranges, const Value *value,
                           std::vector<Decision> &decisions, unsigned splits) {
  const auto [range, open] = Case(unit, ranges, decisions).examine(value);
  if (open == nullptr || splits == 0 || range.isSingleElement())
    return range;
  ConstantRange found = ConstantRange::getEmpty(range.getBitWidth());
  for (const bool truth : {true, false}) {
    if (found.contains(range))
      break;
    decisions.emplace_back(open, truth);
    found = found.unionWith(rangeInCases(unit, ranges, value, decisions, splits - 1),
                            ConstantRange::Signed);
    decisions.pop_back();
  }
  return found.intersectWith(range, ConstantRange::Signed);
}

} // namespace

ConstantRange relatedRange(const Unit &unit, const Ranges &ranges, const Value *value,
                           std::span<const Condition> conditions) {
  if (ranges.of(value).isEmptySet())
    return ranges.of(value);
  std::vector<Decision> decisions;
  for (const Condition &condition : conditions)
    if (condition.value != nullptr)
      decisions.emplace_back(condition.value, condition.holds);
  return rangeInCases(unit, ranges, value, decisions, kMaxSplits);
}

} // namespace wavegate::grid
