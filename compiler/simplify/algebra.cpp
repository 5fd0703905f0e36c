// Adding a constant costs nearly as much as adding two secrets. So each value is kept as a base
// plus a constant for as long as can be, and min, max and choices pass on the constant that saves
// the most additions.
#include "compiler/analysis/arrivals.h"
#include "compiler/analysis/class_ranges.h"
#include "compiler/circuit/blast.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/clean_up.h"
#include "compiler/simplify/attempt.h"
#include "compiler/simplify/simplify.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include <map>
#include <set>

namespace wavegate::simplify {
namespace {

using frontend::Op;
using grid::Integers;
using llvm::Instruction;

/// A wider constant goes into its base, so that sums of a few cannot overflow.
constexpr unsigned kMaxConstantBits = 46;
constexpr size_t kMaxArms = 16;

/// A wire that is stored less `least`, in another store.
struct Bias {
  size_t store;
  int64_t least;
};
using Biases = std::map<size_t, Bias>;

class Factoring {
public:
  Factoring(const llvm::Function &source, const grid::Ranges &ranges, const Biases &biases,
            grid::Builder &body)
      : unit_(body.unit), source_(source), ranges_(ranges), biases_(biases), body_(body),
        integers_(body.integers), publics_(unit_, source, body.indexBox) {
    unit_.addFromWires(source, fromWires_);
  }

  void run() {
    const grid::AtLine start(body_, grid::lineOf(&source_.front().back()));
    // A value that is both stored and used further takes the form that its store wants.
    llvm::DenseMap<const llvm::Value *, int64_t> stored;
    for (const Instruction &instruction : source_.front())
      if (const Bias *bias = biasOf(instruction, grid::Role::Kind::Write))
        stored[ranges_.withoutExactCasts(instruction.getOperand(0))] = bias->least;
    for (const Instruction &instruction : source_.front())
      if (const auto found = stored.find(&instruction); found != stored.end())
        split(&instruction, found->second);
    for (const Instruction &instruction : source_.front()) {
      if (const Bias *bias = biasOf(instruction, grid::Role::Kind::Write))
        body_.write(bias->store, valueLess(instruction.getOperand(0), bias->least), {});
      else if (instruction.getType()->isVoidTy())
        copy(&instruction);
    }
    grid::cleanUp(*body_.function);
  }

  /// What stands for a value of the source, less a constant. It may be null.
  [[nodiscard]] llvm::Value *baseOf(const llvm::Value *value) const {
    return terms_.lookup(value).base;
  }

private:
  struct Term {
    llvm::WeakTrackingVH base;
    int64_t constant = 0;
    uint32_t line = 0; ///< For an arm of an extreme: that of the comparison which takes it in.
  };

  [[nodiscard]] const Bias *biasOf(const Instruction &access, grid::Role::Kind kind) const {
    const grid::Role *role = unit_.roleOf(&access, kind);
    const auto found = role == nullptr ? biases_.end() : biases_.find(role->number);
    return found == biases_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] const Instruction *asExact(const llvm::Value *value, unsigned opcode) const {
    const auto *instruction = llvm::dyn_cast<Instruction>(value);
    return instruction != nullptr && instruction->getOpcode() == opcode &&
                   ranges_.isExact(*instruction)
               ? instruction
               : nullptr;
  }

  [[nodiscard]] static std::optional<int64_t> asConstant(const llvm::Value *value) {
    const llvm::APInt *number = Integers::known(value);
    return number != nullptr && number->isSignedIntN(kMaxConstantBits)
               ? std::optional(number->getSExtValue())
               : std::nullopt;
  }

  llvm::Value *less(const Term &term, int64_t constant) {
    return term.constant == constant
               ? static_cast<llvm::Value *>(term.base)
               : integers_.apply(Op::Add, term.base, integers_.constant(term.constant - constant));
  }

  llvm::Value *valueLess(const llvm::Value *value, int64_t constant) {
    const grid::AtLine here(body_, grid::lineOf(value));
    return less(split(value, constant), constant);
  }

  llvm::Value *copy(const llvm::Value *value) {
    return body_.copy(value, [&](const llvm::Value *operand) { return valueLess(operand, 0); });
  }

  /// The first user of a value says which constant would suit it.
  Term split(const llvm::Value *value, int64_t wanted) {
    if (!llvm::isIntN(kMaxConstantBits, wanted))
      wanted = 0;
    if (const std::optional<int64_t> number = asConstant(value))
      return {integers_.constant(*number - wanted), wanted};
    if (!terms_.contains(value)) {
      const grid::AtLine here(body_, grid::lineOf(value));
      Term term = compute(value, wanted);
      if (!llvm::isIntN(kMaxConstantBits, term.constant))
        term = {less(term, 0)};
      terms_[value] = std::move(term);
    }
    return terms_[value];
  }

  Term compute(const llvm::Value *value, int64_t wanted) {
    const auto *instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr || publics_.isPublic(value))
      return {copy(value)};
    if (const llvm::Value *inner = ranges_.withoutExactCasts(value); inner != value)
      return split(inner, wanted);
    if (const Bias *bias = biasOf(*instruction, grid::Role::Kind::Read)) {
      std::vector<llvm::Value *> position;
      for (const llvm::Value *index : llvm::cast<llvm::CallInst>(value)->args())
        position.push_back(less(split(index, 0), 0));
      return {body_.read(bias->store, position), bias->least};
    }
    if (asExact(value, Instruction::Add) != nullptr || asExact(value, Instruction::Sub) != nullptr)
      return sum(*instruction, wanted);
    if (const std::optional<grid::Extreme> extreme = ranges_.asExactExtreme(value)) {
      std::vector<const llvm::Value *> arms;
      gatherArms(*extreme, grid::lineOf(value), grid::lineOf(value), arms);
      return extremeOf(withoutLosers(arms, extreme->isGreatest),
                       extreme->isGreatest ? Op::Max : Op::Min, wanted);
    }
    if (llvm::isa<llvm::SelectInst>(value) && Integers::widthOf(value) > 1 &&
        fromWires_.contains(value))
      return choice(*instruction, wanted);
    return {copy(value)};
  }

  Term sum(const Instruction &instruction, int64_t wanted) {
    const bool adds = instruction.getOpcode() == Instruction::Add;
    const llvm::Value *first = instruction.getOperand(0);
    const llvm::Value *second = instruction.getOperand(1);
    if (adds && (asConstant(first) || (fromWires_.contains(second) && !fromWires_.contains(first))))
      std::swap(first, second);
    const int64_t sign = adds ? 1 : -1;
    if (const std::optional<int64_t> number = asConstant(second)) {
      Term term = split(first, wanted - sign * *number);
      term.constant += sign * *number;
      return term;
    }
    const Term left = split(first, wanted);
    const int64_t rest = sign * (wanted - left.constant);
    Term right = split(second, rest);
    // A term from outside the recurrence is mostly narrow, or a table that takes a constant free.
    if (fromWires_.contains(first) && !fromWires_.contains(second))
      right = {less(right, rest), rest};
    return {integers_.apply(adds ? Op::Add : Op::Subtract, left.base, right.base),
            left.constant + sign * right.constant};
  }

  /// The first arm is taken in by the extreme around this one, and the second by this one.
  void gatherArms(const grid::Extreme &extreme, uint32_t outerLine, uint32_t ownLine,
                  std::vector<const llvm::Value *> &arms) {
    for (const llvm::Value *operand : extreme.operands) {
      const uint32_t line = std::exchange(outerLine, ownLine);
      const llvm::Value *arm = ranges_.withoutExactCasts(operand);
      const std::optional<grid::Extreme> inner = ranges_.asExactExtreme(arm);
      // A choice on a comparison uses each arm twice.
      const unsigned uses = llvm::isa<llvm::IntrinsicInst>(arm) && extreme.casts.empty() ? 1 : 2;
      if (inner && inner->isGreatest == extreme.isGreatest && !terms_.contains(arm) &&
          !arm->hasNUsesOrMore(uses + 1) && !operand->hasNUsesOrMore(uses + 1) &&
          arms.size() < kMaxArms)
        gatherArms(*inner, line, grid::lineOf(arm), arms);
      else
        armLines_[arms.emplace_back(arm)] = line;
    }
  }

  [[nodiscard]] std::vector<const llvm::Value *>
  withoutLosers(std::vector<const llvm::Value *> arms, bool isGreatest) const {
    const auto beats = [&](const llvm::Value *a, const llvm::Value *b) {
      const unsigned width = std::max(Integers::widthOf(a), Integers::widthOf(b));
      return a == b || ranges_.of(a).sextOrTrunc(width).icmp(isGreatest ? llvm::CmpInst::ICMP_SGE
                                                                        : llvm::CmpInst::ICMP_SLE,
                                                             ranges_.of(b).sextOrTrunc(width));
    };
    for (size_t i = arms.size(); i-- > 0;)
      for (size_t other = 0; other < arms.size(); ++other)
        if (other != i && beats(arms[other], arms[i])) {
          arms.erase(arms.begin() + i);
          break;
        }
    return arms;
  }

  /// If `arm` is `term` plus something, and has not been built yet, that something.
  [[nodiscard]] const llvm::Value *restOf(const llvm::Value *arm, const llvm::Value *term) const {
    const Instruction *addition = asExact(arm, Instruction::Add);
    for (unsigned side = 0; addition != nullptr && !terms_.contains(arm) && side < 2; ++side)
      if (ranges_.withoutExactCasts(addition->getOperand(side)) == term &&
          Integers::known(term) == nullptr)
        return ranges_.withoutExactCasts(addition->getOperand(1 - side));
    return nullptr;
  }

  /// Takes out of `arms` those that share a term with the first, and gives their extreme.
  Term takeGroup(std::vector<const llvm::Value *> &arms, Op op, int64_t wanted) {
    const llvm::Value *first = arms[0];
    const Instruction *addition = asExact(first, Instruction::Add);
    for (unsigned side = 0; addition != nullptr && side < 2; ++side) {
      const llvm::Value *shared = ranges_.withoutExactCasts(addition->getOperand(side));
      std::vector<const llvm::Value *> rests;
      for (const llvm::Value *arm : arms)
        if (const llvm::Value *rest = restOf(arm, shared))
          rests.push_back(rest);
      if (rests.size() < 2 || restOf(first, shared) == nullptr)
        continue;
      std::erase_if(arms, [&](const llvm::Value *arm) { return restOf(arm, shared) != nullptr; });
      const Term common = split(shared, wanted);
      const Term best =
          extremeOf(withoutLosers(rests, op == Op::Max), op, wanted - common.constant);
      return {integers_.apply(Op::Add, common.base, best.base), common.constant + best.constant};
    }
    arms.erase(arms.begin());
    return split(first, wanted);
  }

  Term extremeOf(std::vector<const llvm::Value *> arms, Op op, int64_t wanted) {
    std::vector<Term> groups; // One for each constant.
    std::vector<Term> limits;
    while (!arms.empty()) {
      const uint32_t line = armLines_.lookup(arms[0]);
      const grid::AtLine here(body_, line);
      Term term = takeGroup(arms, op, wanted);
      term.line = line;
      const auto group = std::ranges::find(groups, term.constant, &Term::constant);
      if (Integers::known(term.base) != nullptr)
        limits.push_back(term);
      else if (group == groups.end())
        groups.push_back(term);
      else
        group->base = integers_.apply(op, group->base, term.base);
    }
    const bool suits = groups.empty() || std::ranges::count(groups, wanted, &Term::constant) > 0;
    const int64_t constant = suits || !limits.empty() ? wanted : groups[0].constant;
    // A limit comes early, as it often spares the others a sign bit.
    llvm::append_range(limits, groups);
    llvm::Value *best = less(limits[0], constant);
    for (const Term &term : llvm::drop_begin(limits)) {
      const grid::AtLine here(body_, term.line);
      best = integers_.apply(op, best, less(term, constant));
    }
    return {best, constant};
  }

  Term choice(const Instruction &select, int64_t wanted) {
    llvm::Value *condition = integers_.truth(less(split(select.getOperand(0), 0), 0));
    const Term first = split(select.getOperand(1), wanted);
    const Term second = split(select.getOperand(2), first.constant);
    const int64_t constant = second.constant == wanted ? wanted : first.constant;
    llvm::Value *ifTrue = less(first, constant);
    return {integers_.select(condition, ifTrue, less(second, constant)), constant};
  }

  const grid::Unit &unit_;
  const llvm::Function &source_;
  const grid::Ranges &ranges_;
  const Biases &biases_;
  grid::Builder &body_;
  Integers &integers_;
  grid::PublicValues publics_;
  llvm::DenseSet<const llvm::Value *> fromWires_;
  llvm::DenseMap<const llvm::Value *, Term> terms_;
  llvm::DenseMap<const llvm::Value *, uint32_t> armLines_;
};

bool invitesAlgebra(const llvm::Function &function) {
  const auto isSum = [](const Instruction &instruction) {
    return instruction.getOpcode() == Instruction::Add ||
           instruction.getOpcode() == Instruction::Sub;
  };
  return !isLarge(function) && llvm::any_of(function.front(), isSum) &&
         llvm::any_of(function.front(), [](const Instruction &instruction) {
           return grid::asExtreme(&instruction).has_value();
         });
}

grid::SlotClass factored(grid::Unit &unit, const grid::Grid &grid, const grid::SlotClass &slots,
                         const Biases &biases) {
  grid::ClassRanges ranges(unit, slots);
  ranges.update();
  grid::Builder body(unit, "", slots.region, grid.indices);
  Factoring factoring(*slots.body, ranges.ranges(), biases, body);
  factoring.run();
  grid::SlotClass result{slots.name,        slots.region, body.function,       {},
                         slots.dependences, {},           slots.prefersShallow};
  for (const llvm::Value *value : slots.callResults)
    if (llvm::Value *base = value != nullptr ? factoring.baseOf(value) : nullptr)
      result.callResults.emplace_back(base);
  for (grid::Dependence &read : result.dependences)
    if (const auto bias = biases.find(read.store); bias != biases.end())
      read.store = bias->second.store;
  return result;
}

/// New stores for the wires that only the grid reads, each less what `leastOf` gives, unless that
/// is zero.
Biases findBiases(grid::Unit &unit, size_t number, const char *suffix,
                  llvm::function_ref<int64_t(const grid::Store &)> leastOf) {
  const grid::Grid &grid = unit.grids[number];
  std::set<const llvm::Function *> bodies;
  for (const grid::SlotClass &slots : grid.classes)
    bodies.insert(slots.body);
  Biases biases;
  for (const size_t wire : grid.wires) {
    const grid::Store &store = unit.stores[wire];
    const bool isPrivate = llvm::all_of(store.read->users(), [&](const llvm::User *read) {
      return bodies.contains(llvm::cast<Instruction>(read)->getFunction());
    });
    if (!isPrivate || store.read->use_empty() || store.omittedIndex || store.isReadOutside ||
        store.layout.bits < 2 || store.range.getMinSignedBits() > kMaxConstantBits)
      continue;
    const int64_t least = leastOf(store);
    if (least == 0)
      continue;
    const size_t counter = addCounter(unit, number, store.layout.name + suffix,
                                      {store.range.getSignedMin().getSExtValue() - least,
                                       store.range.getSignedMax().getSExtValue() - least});
    unit.stores[counter].bounds = store.bounds;
    for (const bool negated : {false, true})
      for (grid::Bound &bound : unit.stores[counter].bounds[negated])
        for (plan::Affine &form : bound.forms)
          form = form + (negated ? least : -least) * grid::kBoundScale;
    biases[wire] = {counter, least};
  }
  return biases;
}

/// Whether the grid's classes should give way to these.
using Verdict = llvm::function_ref<bool(std::span<const grid::SlotClass>)>;

void factorGrid(grid::Unit &unit, grid::Grid &grid, Attempt &attempt, const Biases &biases,
                Verdict isBetter) {
  std::vector<grid::SlotClass> classes;
  classes.reserve(grid.classes.size());
  for (const grid::SlotClass &slots : grid.classes)
    classes.push_back(factored(unit, grid, slots, biases));
  if (!isBetter(classes))
    return;
  attempt.keep();
  replaceClasses(grid, std::move(classes));
  for (const auto &[wire, bias] : biases)
    std::ranges::replace(grid.wires, wire, bias.store);
}

void factorForSize(grid::Unit &unit, size_t number, bool withBiases) {
  grid::Grid &grid = unit.grids[number];
  Attempt attempt(unit);
  const auto leastOf = [](const grid::Store &wire) {
    return wire.range.getSignedMin().getSExtValue();
  };
  const Biases biases = withBiases ? findBiases(unit, number, ".raised", leastOf) : Biases();
  if (!withBiases || !biases.empty())
    factorGrid(unit, grid, attempt, biases, [&](std::span<const grid::SlotClass> classes) {
      return estimateAddedGates(unit, classes, grid.classes) < 0;
    });
}

/// The constant that each use of a wire takes away from it, or 0 if there is none.
int64_t commonSubtrahend(const grid::Store &wire) {
  // The constant takes hardly a level there, and a further bit would hinder the search of small
  // slots.
  constexpr uint32_t kMaxNarrowBits = 3;
  if (wire.layout.bits <= kMaxNarrowBits)
    return 0;
  std::set<int64_t> numbers;
  for (std::vector<const llvm::Value *> pending = {wire.read}; !pending.empty();) {
    const llvm::Value *value = pending.back();
    pending.pop_back();
    for (const llvm::User *user : value->users()) {
      const auto *sum = llvm::dyn_cast<llvm::AddOperator>(user);
      const llvm::APInt *number = sum != nullptr ? Integers::known(sum->getOperand(1)) : nullptr;
      if (value == wire.read || llvm::isa<llvm::CastInst>(user))
        pending.push_back(user);
      else if (number != nullptr && number->isSignedIntN(kMaxConstantBits))
        numbers.insert(-number->getSExtValue());
      else
        return 0;
    }
  }
  return numbers.size() == 1 ? *numbers.begin() : 0;
}

void factorForDepth(grid::Unit &unit, size_t number) {
  grid::Grid &grid = unit.grids[number];
  const auto depthOf = [&](std::span<const grid::SlotClass> classes) {
    uint32_t depth = 0;
    for (const grid::SlotClass &slots : classes)
      depth = std::max(depth, grid::Arrivals(unit, &grid).update(*slots.body));
    return depth;
  };
  Attempt attempt(unit);
  if (const Biases biases = findBiases(unit, number, ".moved", commonSubtrahend); !biases.empty())
    factorGrid(unit, grid, attempt, biases, [&](std::span<const grid::SlotClass> classes) {
      return depthOf(classes) < depthOf(grid.classes);
    });
}

bool invitesAlgebra(const grid::Grid &grid) {
  return llvm::none_of(grid.classes,
                       [](const grid::SlotClass &slots) { return isLarge(*slots.body); }) &&
         llvm::any_of(grid.classes,
                      [](const grid::SlotClass &slots) { return invitesAlgebra(*slots.body); });
}

void factorEntry(grid::Unit &unit, grid::Ranges &entry) {
  Attempt attempt(unit);
  grid::Builder body(unit, "", unit.everywhere(), {});
  Factoring(*unit.entry, entry, {}, body).run();
  grid::Ranges ranges = grid::rangesOfEntry(unit, *body.function);
  if (circuit::countLiveAnds(circuit::blastEntry(unit, *body.function, ranges)) >=
      circuit::countLiveAnds(circuit::blastEntry(unit, *unit.entry, entry)))
    return;
  attempt.keep();
  body.function->takeName(unit.entry);
  std::exchange(unit.entry, body.function)->eraseFromParent();
  entry = std::move(ranges);
}

} // namespace

void applyAlgebra(grid::Unit &unit, grid::Ranges &entry) {
  for (const size_t top : unit.gridsOf(*unit.entry))
    for (const size_t number : unit.nestOf(top))
      if (invitesAlgebra(unit.grids[number]))
        for (const bool withBiases : {false, true})
          factorForSize(unit, number, withBiases);
  if (invitesAlgebra(*unit.entry))
    factorEntry(unit, entry);
}

void addConstantsEarly(grid::Unit &unit) {
  for (const size_t number : unit.gridsOf(*unit.entry))
    if (invitesAlgebra(unit.grids[number]))
      factorForDepth(unit, number);
}

} // namespace wavegate::simplify
