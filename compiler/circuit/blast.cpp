#include "compiler/circuit/blast.h"

#include "compiler/analysis/class_ranges.h"
#include "compiler/circuit/arithmetic.h"
#include "compiler/circuit/demand.h"
#include "compiler/circuit/gate_limit.h"
#include "compiler/circuit/haste.h"
#include "compiler/circuit/products.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/Support/KnownBits.h>

#include <map>

namespace wavegate::circuit {
namespace {

using grid::Role;
using llvm::Instruction;
using Bits = Word::Bits;

/// A function, and what all ways of building it need to know.
struct Subject {
  Subject(const grid::Unit &owner, const llvm::Function &code, const grid::Ranges &known,
          std::span<const plan::Interval> indexBox)
      : unit(owner), function(code), ranges(known), publics(unit, function, indexBox),
        demand(unit, function, ranges, publics) {}

  const grid::Unit &unit;
  const llvm::Function &function;
  const grid::Ranges &ranges;
  grid::PublicValues publics;
  Demand demand;
};

class Blaster {
public:
  Blaster(Subject &subject, bool prefersShallow)
      : unit_(subject.unit), function_(subject.function), ranges_(subject.ranges),
        publics_(subject.publics), demand_(subject.demand), xag_(netlist_.xag),
        prefersShallow_(prefersShallow) {}

  Blaster(Subject &subject, Haste::Options options) : Blaster(subject, false) {
    haste_.emplace(options, ranges_, demand_, netlist_,
                   [this](const llvm::Value *value) { return wordOf(value); });
  }

  Netlist run(std::span<const llvm::WeakTrackingVH> callResults) {
    GateForecast forecast(function_, demand_, publics_);
    for (const llvm::Argument &index : function_.args())
      define(index);
    uint32_t phase = 0;
    for (const Instruction &instruction : function_.front()) {
      if (const Role *role = unit_.roleOf(&instruction, Role::Kind::Write))
        write(llvm::cast<llvm::CallInst>(instruction), role->number, phase);
      else if (unit_.roleOf(&instruction, Role::Kind::Grid) != nullptr)
        ++phase;
      else
        define(instruction);
      forecast.check(instruction, xag_.size());
    }
    for (const llvm::Value *result : callResults)
      if (const auto word = words_.find(result); result != nullptr && word != words_.end())
        llvm::append_range(netlist_.callResults, word->second.slice(0, word->second.size()));
    return std::move(netlist_);
  }

private:
  [[nodiscard]] Word wordOf(const llvm::Value *value) const {
    if (const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(value))
      return Word(constant->getValue());
    return words_.at(value);
  }

  void define(const llvm::Value &value) {
    if (!demand_.isNeeded(&value))
      return;
    const llvm::ConstantRange range = ranges_.of(&value);
    const unsigned width = demand_.bitsOf(&value);
    if (width == 0) {
      words_[&value] = range.isSingleElement() ? Word(*range.getSingleElement()) : Word();
      return;
    }
    xag_.setLine(grid::lineOf(&value));
    const std::optional<Bits> standIn = haste_ ? haste_->standIn(value, width) : std::nullopt;
    Bits bits = standIn ? *standIn
                : publics_.isPublic(&value)
                    ? inputBits({std::nullopt, {publics_.formula(&value)}}, width)
                    : compute(llvm::cast<Instruction>(value), width);
    const llvm::KnownBits known = range.toKnownBits();
    for (unsigned k = 0; k < width; ++k)
      if (known.Zero[k] || known.One[k])
        bits[k] = Literal::constant(known.One[k]);
    words_[&value] = Word(std::move(bits), !range.isAllNonNegative());
    if (haste_)
      haste_->note(value, width, !range.isAllNonNegative());
  }

  [[nodiscard]] bool hastens(const Instruction &instruction) const {
    return haste_ && haste_->isLate(instruction);
  }

  /// Whether the instruction's first operand is less than its second.
  Literal compare(const Instruction &instruction) {
    return hastens(instruction)
               ? haste_->isLess(instruction)
               : isLess(xag_, wordOf(instruction.getOperand(0)), wordOf(instruction.getOperand(1)));
  }

  /// Between the operand `ifTrue` and the next.
  Bits chooseOperand(const Instruction &instruction, Literal condition, unsigned ifTrue,
                     unsigned width) {
    return hastens(instruction) ? haste_->choose(instruction, condition, ifTrue, width)
                                : choose(xag_, condition, wordOf(instruction.getOperand(ifTrue)),
                                         wordOf(instruction.getOperand(ifTrue + 1)), width);
  }

  uint32_t numberOf(Site site) {
    const auto [entry, isNew] = siteNumbers_.try_emplace(site, netlist_.sites.size());
    if (isNew)
      netlist_.sites.push_back(std::move(site));
    return entry->second;
  }

  Site siteOf(size_t store, llvm::iterator_range<const llvm::Use *> position) {
    Site site{store, {}};
    for (const llvm::Value *index : position)
      site.position.push_back(publics_.formula(index));
    return site;
  }

  Bits inputBits(Site site, unsigned width) {
    const uint32_t number = numberOf(std::move(site));
    Bits &bits = inputs_[number];
    while (bits.size() < width) {
      const Literal input = xag_.addInput();
      netlist_.inputs[input.node()] = {number, static_cast<uint32_t>(bits.size())};
      bits.push_back(input);
    }
    return {bits.begin(), bits.begin() + width};
  }

  void write(const llvm::CallInst &call, size_t store, uint32_t phase) {
    Site site = siteOf(store, llvm::drop_begin(call.args()));
    const grid::Store &target = unit_.stores[store];
    if (!function_.arg_empty())
      site.position = plan::ownPosition(unit_.sizes.size(), function_.arg_size());
    else if (target.kind == grid::Store::Kind::Capture)
      phase = unit_.grids[target.grid].wavefront;
    else
      phase = unit_.wavefronts.size();
    if (target.omittedIndex)
      site.position.erase(site.position.begin() + *target.omittedIndex);
    const uint32_t number = numberOf(std::move(site));
    const Word value = wordOf(call.getArgOperand(0));
    for (uint32_t bit = 0; bit < target.layout.bits; ++bit)
      netlist_.outputs.push_back({{number, bit}, value[bit], phase});
  }

  Bits compute(const Instruction &instruction, unsigned width) {
    const auto operand = [&](unsigned k) { return wordOf(instruction.getOperand(k)); };
    switch (instruction.getOpcode()) {
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Mul:
      return gatherSum(instruction, width);
    case Instruction::SDiv:
      return divide(xag_, operand(0), operand(1), width);
    case Instruction::SRem:
      return remainder(xag_, operand(0), operand(1), width);
    case Instruction::Shl:
    case Instruction::AShr:
      return shift(instruction, width);
    case Instruction::And:
      return bitwise(&Xag::makeAnd, operand(0), operand(1), width);
    case Instruction::Or:
      return bitwise(&Xag::makeOr, operand(0), operand(1), width);
    case Instruction::Xor:
      return bitwise(&Xag::makeXor, operand(0), operand(1), width);
    case Instruction::ZExt: {
      const unsigned source = instruction.getOperand(0)->getType()->getIntegerBitWidth();
      return Word(sliceOf(instruction.getOperand(0), 0, std::min(source, width)), false)
          .slice(0, width);
    }
    case Instruction::SExt:
    case Instruction::Trunc:
      return sliceOf(instruction.getOperand(0), 0, width);
    case Instruction::ICmp:
      // The lowering makes only eq and slt.
      return {llvm::cast<llvm::ICmpInst>(instruction).isEquality()
                  ? isEqual(xag_, operand(0), operand(1))
                  : compare(instruction)};
    case Instruction::Select:
      return chooseOperand(instruction, conditionOf(instruction), 1, width);
    default:
      return computeCall(llvm::cast<llvm::CallInst>(instruction), width);
    }
  }

  /// Without a copy of the whole word, from which a program may take thousands of slices.
  [[nodiscard]] Bits sliceOf(const llvm::Value *value, size_t first, size_t count) const {
    return llvm::isa<llvm::Constant>(value) ? wordOf(value).slice(first, count)
                                            : words_.at(value).slice(first, count);
  }

  /// For where a tie may go either way, so that a < b and b < a take one comparison.
  Literal isNoGreater(const Instruction &instruction) {
    const Word a = wordOf(instruction.getOperand(0));
    const Word b = wordOf(instruction.getOperand(1));
    const std::pair key(a.slice(0, a.size()), b.slice(0, b.size()));
    if (const auto reverse = comparisons_.find({key.second, key.first});
        reverse != comparisons_.end())
      return ~reverse->second;
    // 0 < x needs all of x, and x < 0 only its sign.
    const bool isBetterReversed =
        haste_ && (a[0] == kFalse || b[0] == kTrue) && !haste_->takesShortcut(instruction) &&
        (llvm::isa<llvm::CallInst>(instruction) || instruction.hasOneUse());
    return comparisons_[key] = isBetterReversed ? ~isLess(xag_, b, a) : compare(instruction);
  }

  Literal conditionOf(const Instruction &select) {
    const Literal given = wordOf(select.getOperand(0))[0];
    if (given.isConstant() || !ranges_.asExactExtreme(&select) ||
        publics_.isPublic(select.getOperand(0)))
      return given;
    return isNoGreater(*llvm::cast<Instruction>(select.getOperand(0)));
  }

  Bits read(const llvm::CallInst &call, size_t store, unsigned width) {
    const Site site = siteOf(store, call.args());
    if (unit_.stores[store].kind == grid::Store::Kind::Wire) {
      const llvm::ConstantRange range = ranges_.of(&call);
      plan::Interval &values = netlist_.wireValues[numberOf(site)];
      if (!range.isEmptySet() && range.getMinSignedBits() <= 32)
        values = {range.getSignedMin().getSExtValue(), range.getSignedMax().getSExtValue()};
    }
    return inputBits(site, width);
  }

  Bits computeCall(const llvm::CallInst &call, unsigned width) {
    if (const Role *role = unit_.roleOf(&call, Role::Kind::Read))
      return read(call, role->number, width);
    if (call.getIntrinsicID() == llvm::Intrinsic::abs) {
      const Word value = wordOf(call.getArgOperand(0));
      return negateIf(xag_, value.sign(), value, width);
    }
    const llvm::ConstantRange first = ranges_.of(call.getArgOperand(0));
    const llvm::ConstantRange second = ranges_.of(call.getArgOperand(1));
    const Literal less = first.icmp(llvm::CmpInst::ICMP_SLE, second)   ? kTrue
                         : first.icmp(llvm::CmpInst::ICMP_SGE, second) ? kFalse
                                                                       : isNoGreater(call);
    return chooseOperand(call, less.invertedIf(call.getIntrinsicID() == llvm::Intrinsic::smax), 0,
                         width);
  }

  Bits bitwise(Literal (Xag::*gate)(Literal, Literal), const Word &a, const Word &b,
               unsigned width) {
    Bits bits(width);
    for (unsigned k = 0; k < width; ++k)
      bits[k] = (xag_.*gate)(a[k], b[k]);
    return bits;
  }

  Bits shift(const Instruction &instruction, unsigned width) {
    const llvm::Value *value = instruction.getOperand(0);
    const llvm::Value *amount = instruction.getOperand(1);
    if (instruction.getOpcode() == Instruction::Shl)
      return shiftLeft(xag_, wordOf(value), wordOf(amount), width);
    if (const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(amount))
      return sliceOf(value, constant->getZExtValue(), width);
    return shiftRight(xag_, wordOf(value), wordOf(amount), width);
  }

  Bits gatherSum(const Instruction &root, unsigned width) {
    Sum sum(xag_, width);
    Haste::Terms terms;
    bool hasProduct = false;
    LineWeights weights; // The bits that each line adds, for they share one tree.
    std::vector<std::pair<const llvm::Value *, llvm::APInt>> pending = {
        {&root, llvm::APInt(width, 1)}};
    while (!pending.empty()) {
      const auto [value, factor] = std::move(pending.back());
      pending.pop_back();
      if (value != &root && !demand_.isGathered(value)) {
        sum.add(wordOf(value), factor);
        if (haste_)
          terms.emplace_back(value, factor);
        continue;
      }
      const auto &term = *llvm::cast<Instruction>(value);
      const llvm::Value *left = term.getOperand(0);
      const llvm::Value *right = term.isCast() ? nullptr : term.getOperand(1);
      if (term.getOpcode() == Instruction::Mul) {
        hasProduct = true;
        xag_.setLine(grid::lineOf(&term));
        weights[grid::lineOf(&term)] += addProduct(sum, left, right, factor);
      } else if (term.getOpcode() == Instruction::Shl) {
        pending.emplace_back(
            left, factor.shl(llvm::cast<llvm::ConstantInt>(right)->getLimitedValue(width)));
      } else {
        if (right != nullptr) {
          pending.emplace_back(right, term.getOpcode() == Instruction::Sub ? -factor : factor);
          weights[grid::lineOf(&term)] += std::min(demand_.widthOfTerm(&term), width);
        }
        pending.emplace_back(left, factor);
      }
    }
    xag_.setLine(grid::lineOf(&root));
    if (haste_)
      return haste_->finish(root, sum, hasProduct ? Haste::Terms() : terms);
    const uint32_t tree = xag_.size();
    Bits bits = sum.finish(prefersShallow_);
    if (weights.size() > 1 || !weights.contains(grid::lineOf(&root)))
      xag_.apportionLines(tree, weights);
    return bits;
  }

  /// Returns roughly how many adders the product needs, beyond those of one term.
  uint64_t addProduct(Sum &sum, const llvm::Value *a, const llvm::Value *b,
                      const llvm::APInt &factor) {
    if (llvm::isa<llvm::ConstantInt>(a))
      std::swap(a, b);
    const Word first = wordOf(a);
    if (const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(b)) {
      sum.add(first, factor * constant->getValue().sextOrTrunc(factor.getBitWidth()));
      return first.size() * (std::max(constant->getValue().abs().popcount(), 1U) - 1);
    }
    const uint32_t before = xag_.size();
    circuit::addProduct(sum, first, wordOf(b), factor, prefersShallow_ || haste_);
    return std::max<int64_t>(int64_t{xag_.size() - before} - factor.getBitWidth(), 0);
  }

  const grid::Unit &unit_;
  const llvm::Function &function_;
  const grid::Ranges &ranges_;
  grid::PublicValues &publics_;
  const Demand &demand_;
  Netlist netlist_;
  Xag &xag_;
  bool prefersShallow_;
  std::optional<Haste> haste_; // Only in a shallow plan.
  llvm::DenseMap<const llvm::Value *, Word> words_;
  std::map<std::pair<Bits, Bits>, Literal> comparisons_;
  std::map<Site, uint32_t> siteNumbers_;
  llvm::DenseMap<uint32_t, Bits> inputs_;
};

Netlist blastForDepth(Subject &subject, const grid::Grid *top, std::optional<Shortcuts> &shortcuts,
                      std::span<const llvm::WeakTrackingVH> callResults) {
  grid::Arrivals arrivals(subject.unit, top);
  arrivals.findOldReads(subject.function, subject.publics);
  arrivals.update(subject.function);
  if (!shortcuts)
    shortcuts = findShortcuts(subject.function, arrivals, [&](Shortcuts &tried) {
      return Blaster(subject, {arrivals, tried, true}).run({});
    });
  Shortcuts own = *shortcuts;
  return Blaster(subject, {arrivals, own}).run(callResults);
}

} // namespace

Netlist blastEntry(const grid::Unit &unit, const llvm::Function &entry,
                   const grid::Ranges &ranges) {
  Subject subject(unit, entry, ranges, {});
  return Blaster(subject, false).run({});
}

Netlist blastSlots(const grid::Unit &unit, const grid::SlotClass &slots) {
  grid::ClassRanges ranges(unit, slots);
  ranges.update();
  Subject subject(unit, *slots.body, ranges.ranges(), ranges.indexBox());
  return Blaster(subject, slots.prefersShallow).run(slots.callResults);
}

Netlist blastEntryForDepth(const grid::Unit &unit, const grid::Ranges &ranges) {
  Subject subject(unit, *unit.entry, ranges, {});
  std::optional<Shortcuts> shortcuts;
  return blastForDepth(subject, nullptr, shortcuts, {});
}

Netlist blastSlotsForDepth(const grid::Unit &unit, const grid::Grid &top,
                           const grid::SlotClass &slots, std::optional<Shortcuts> &shortcuts) {
  grid::ClassRanges ranges(unit, slots);
  ranges.update();
  Subject subject(unit, *slots.body, ranges.ranges(), ranges.indexBox());
  return blastForDepth(subject, &top, shortcuts, slots.callResults);
}

} // namespace wavegate::circuit
