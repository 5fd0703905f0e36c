#include "compiler/lowering/accumulators.h"

#include "compiler/ir/relation.h"
#include "compiler/lowering/loop_nest.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;
using llvm::Instruction;
using Conditions = std::vector<std::pair<Value *, bool>>;

bool isExtremeOp(Op op) { return op == Op::Min || op == Op::Max; }

/// Of an operation that is no extreme.
unsigned opcodeOf(Op op) {
  return op == Op::Add      ? Instruction::Add
         : op == Op::BitOr  ? Instruction::Or
         : op == Op::BitXor ? Instruction::Xor
                            : Instruction::And;
}

/// Follows a variable's value back to its start, through one kind of operation alone.
class AccumulationFinder {
public:
  AccumulationFinder(LoopBody &body, Value *start, const Type &type, Op op,
                     llvm::function_ref<bool(Value *)> carries)
      : body_(body), start_(start), bits_(type.bits), op_(op), carries_(carries) {}

  std::optional<std::vector<Term>> run(Value *end) {
    const Link *link = linkOf(end);
    if (link == nullptr)
      return std::nullopt;
    std::vector<Term> terms;
    for (; link->earlier != nullptr; link = link->earlier)
      llvm::append_range(terms, llvm::reverse(link->terms));
    std::ranges::reverse(terms);
    return terms;
  }

private:
  /// A value that is an earlier one, joined with some terms.
  struct Link {
    const Link *earlier;
    std::vector<Term> terms;
    size_t depth = earlier == nullptr ? 0 : earlier->depth + 1;
  };

  const Link *linkOf(Value *value) {
    if (isExtremeOp(op_))
      value = body_.bare(value);
    if (const auto known = known_.find(value); known != known_.end())
      return known->second;
    const Link *link = value == start_ ? &links_.emplace_back(Link{nullptr}) : follow(value);
    return known_[value] = link;
  }

  const Link *join(Value *earlier, Term term) {
    const Link *link = carries_(term.value) ? nullptr : linkOf(earlier);
    return link == nullptr ? nullptr : &links_.emplace_back(Link{link, {std::move(term)}});
  }

  const Link *joinEither(Value *a, Value *b) { return carries_(a) ? join(a, {b}) : join(b, {a}); }

  const Link *follow(Value *value) {
    Instruction *instruction = body_.instructionOf(value);
    if (instruction == nullptr || !carries_(value) ||
        (!isExtremeOp(op_) && Integers::widthOf(value) < bits_))
      return nullptr;
    const auto operand = [&](unsigned k) { return instruction->getOperand(k); };
    if (llvm::isa<llvm::SelectInst>(instruction))
      return choose(operand(0), {operand(1), operand(2)});
    if (isExtremeOp(op_)) {
      const std::optional<grid::Extreme> extreme = grid::asExtreme(value);
      return extreme && extreme->isGreatest == (op_ == Op::Max) ? joinEither(operand(0), operand(1))
                                                                : nullptr;
    }
    if (instruction->isCast())
      return linkOf(operand(0));
    switch (instruction->getOpcode()) {
    case Instruction::Sub:
      return op_ == Op::Add ? join(operand(0), {operand(1), true}) : nullptr;
    case Instruction::And:
      for (unsigned k = 0; k < 2; ++k)
        if (const llvm::APInt *mask = Integers::known(operand(k));
            mask != nullptr && mask->countr_one() >= bits_)
          return linkOf(operand(1 - k));
      return op_ == Op::BitAnd ? joinEither(operand(0), operand(1)) : nullptr;
    default:
      return instruction->getOpcode() == opcodeOf(op_) ? joinEither(operand(0), operand(1))
                                                       : nullptr;
    }
  }

  const Link *choose(Value *condition, std::array<Value *, 2> arms) {
    for (size_t k = 0; k < 2; ++k) {
      if (carries_(arms[k]))
        continue;
      const llvm::APInt *constant = Integers::known(arms[k]);
      // On one bit, `||`, `&&` and `if (c) found = true` are choices with a constant arm.
      if (bits_ == 1 && constant != nullptr && op_ == ((*constant)[0] ? Op::BitOr : Op::BitAnd)) {
        if (!carries_(condition))
          return join(arms[1 - k], {arms[k], false, {{condition, k == 0}}});
        if ((*constant)[0] == (k == 0))
          return join(condition, {arms[1 - k]});
      }
      if (isExtremeOp(op_))
        return improve(condition, k == 0, arms[k], arms[1 - k]);
    }
    const std::array<const Link *, 2> ends = {linkOf(arms[0]), linkOf(arms[1])};
    if (carries_(condition) || ends[0] == nullptr || ends[1] == nullptr)
      return nullptr;
    std::vector<Term> terms;
    std::array<const Link *, 2> links = ends;
    while (links[0] != links[1]) {
      const size_t k = links[0]->depth >= links[1]->depth ? 0 : 1;
      for (const Term &term : links[k]->terms)
        terms.emplace_back(term).conditions.emplace_back(condition, k == 0);
      links[k] = links[k]->earlier;
    }
    return &links_.emplace_back(Link{links[0], std::move(terms)});
  }

  /// `if (rival > held && ...) held = rival`, in any spelling.
  const Link *improve(Value *condition, bool truth, Value *rival, Value *held) {
    Term term{rival};
    splitCondition(body_, condition, truth, term.conditions);
    const auto test =
        llvm::find_if(term.conditions, [&](auto &each) { return carries_(each.first); });
    const auto *less =
        test == term.conditions.end() ? nullptr : llvm::dyn_cast<llvm::ICmpInst>(test->first);
    if (less == nullptr || less->isEquality())
      return nullptr;
    const unsigned heldSide = test->second == (op_ == Op::Max) ? 0 : 1;
    term.conditions.erase(test);
    if (body_.bare(less->getOperand(heldSide)) != body_.bare(held) ||
        !body_.areSame(less->getOperand(1 - heldSide), rival) ||
        llvm::any_of(term.conditions, [&](auto &each) { return carries_(each.first); }))
      return nullptr;
    return join(held, std::move(term));
  }

  LoopBody &body_;
  Value *start_;
  unsigned bits_;
  Op op_;
  llvm::function_ref<bool(Value *)> carries_;
  std::deque<Link> links_;
  llvm::DenseMap<const Value *, const Link *> known_;
};

Value *identityOf(const Accumulation &accumulation, Value *start, Integers &integers) {
  if (!isExtremeOp(accumulation.op))
    return integers.constant(accumulation.op == Op::BitAnd ? -1 : 0);
  // The far end of the type would widen the whole fold.
  if (Integers::known(start) != nullptr)
    return start;
  const llvm::ConstantRange all = rangeOfType(*accumulation.type);
  return integers.constant(accumulation.op == Op::Max ? all.getSignedMin() : all.getSignedMax());
}

Value *under(const Conditions &conditions, Value *value, Value *otherwise, Integers &integers) {
  Value *all = nullptr;
  for (const auto &[condition, truth] : conditions) {
    Value *holds = truth ? condition : integers.negation(condition);
    all = all == nullptr ? holds : integers.both(all, holds);
  }
  return all == nullptr ? value : integers.select(all, value, otherwise);
}

} // namespace

void splitCondition(const LoopBody &body, Value *condition, bool truth, Conditions &parts) {
  // A condition that shares its parts may have exponentially many.
  constexpr size_t kMaxParts = 64;
  const Instruction *join = parts.size() < kMaxParts ? body.instructionOf(condition) : nullptr;
  const unsigned opcode = join == nullptr ? 0 : join->getOpcode();
  const auto isConstant = [&](unsigned k, bool value) {
    const llvm::APInt *number = Integers::known(join->getOperand(k));
    return number != nullptr && number->isZero() != value;
  };
  if (opcode == Instruction::Xor && isConstant(1, true))
    return splitCondition(body, join->getOperand(0), !truth, parts);
  if (opcode == (truth ? Instruction::And : Instruction::Or)) {
    splitCondition(body, join->getOperand(0), truth, parts);
    return splitCondition(body, join->getOperand(1), truth, parts);
  }
  for (unsigned arm = 1; arm <= 2 && opcode == Instruction::Select; ++arm) {
    if (isConstant(3 - arm, !truth)) {
      splitCondition(body, join->getOperand(0), arm == 1, parts);
      return splitCondition(body, join->getOperand(arm), truth, parts);
    }
  }
  parts.emplace_back(condition, truth);
}

std::optional<Accumulation> findAccumulation(LoopBody &body, Value *start, Value *end,
                                             const Type &type,
                                             llvm::function_ref<bool(Value *)> carries) {
  for (const Op op : {Op::Add, Op::BitXor, Op::BitOr, Op::BitAnd, Op::Max, Op::Min}) {
    std::optional<std::vector<Term>> terms =
        AccumulationFinder(body, start, type, op, carries).run(end);
    if (!terms || terms->empty())
      continue;
    Accumulation found{op, &type, std::move(*terms)};
    for (const grid::Narrowing &narrowing : body.narrowings)
      if (narrowing.concern != grid::Narrowing::Concern::None && carries(narrowing.value))
        found.narrowings.push_back(narrowing);
    return found;
  }
  return std::nullopt;
}

grid::Region collapse(const grid::Unit &unit, const grid::Region &region, size_t dimension) {
  return region.freeIn(unit.sizes.size() + dimension).within(unit.index(dimension), {});
}

Value *resultOf(const Equation &fold, Value *value, LoopBody &reader, Value *guard) {
  LoopBody &body = *fold.body;
  Equation &result = body.nest.addEquation(body, value, fold.name);
  result.region = collapse(body.unit, fold.region, fold.fold->dimension).withoutStrides();
  result.collapsed = fold.collapsed | 1U << fold.fold->dimension;
  result.isAlwaysCopied = true;
  return reader.refer(result, reader.indices(reader.depth()), guard);
}

bool Folder::varies(Value *value) {
  if (const auto *index = llvm::dyn_cast<llvm::Argument>(value))
    return llvm::is_contained(dimensions_, index->getArgNo());
  if (const auto known = varies_.find(value); known != varies_.end())
    return known->second;
  const Placeholder *placeholder = body_.placeholderOf(value);
  const bool result =
      (placeholder != nullptr && placeholder->kind == Placeholder::Kind::Pending) ||
      llvm::any_of(body_.operandsOf(value), [&](Value *operand) { return varies(operand); });
  return varies_[value] = result;
}

/// Takes a term apart, as far as that shows conditions or parts that one party knows.
void Folder::split(const Term &term, Op op, std::vector<Term> &terms) {
  Value *value = body_.bare(term.value);
  const Instruction *instruction =
      body_.publics.isPublic(value) ? nullptr : body_.instructionOf(value);
  const unsigned opcode = instruction == nullptr ? 0 : instruction->getOpcode();
  for (unsigned arm = 1; arm <= 2 && opcode == Instruction::Select && op == Op::Add; ++arm) {
    if (const llvm::APInt *other = Integers::known(instruction->getOperand(3 - arm));
        other != nullptr && other->isZero()) {
      Term inner{instruction->getOperand(arm), term.isSubtracted, term.conditions};
      inner.conditions.emplace_back(instruction->getOperand(0), arm == 1);
      return split(inner, op, terms);
    }
  }
  const std::optional<grid::Extreme> extreme =
      opcode == Instruction::Call ? grid::asExtreme(value) : std::nullopt;
  bool hasParts = extreme && isExtremeOp(op) && extreme->isGreatest == (op == Op::Max);
  if (!isExtremeOp(op) && (opcode == opcodeOf(op) || (op == Op::Add && opcode == Instruction::Sub)))
    hasParts = op != Op::Add || body_.ranges().isExact(*instruction);
  const auto isJoint = [&](Value *part) {
    return body_.partiesOf(part, kBothParties) == kBothParties;
  };
  const auto isPublic = [&](const auto &each) { return body_.publics.isPublic(each.first); };
  if (!hasParts || !llvm::all_of(term.conditions, isPublic) || !isJoint(value) ||
      (isJoint(instruction->getOperand(0)) && isJoint(instruction->getOperand(1)))) {
    terms.push_back({value, term.isSubtracted, term.conditions});
    return;
  }
  split({instruction->getOperand(0), term.isSubtracted, term.conditions}, op, terms);
  split({instruction->getOperand(1), term.isSubtracted != (opcode == Instruction::Sub),
         term.conditions},
        op, terms);
}

Equation &Folder::fold(const Accumulation &accumulation, Value *identity, const std::string &name) {
  const Op op = accumulation.op;
  for (const Known &each : known_)
    if (std::tie(each.op, each.type, each.terms, each.identity) ==
        std::tie(op, accumulation.type, accumulation.terms, identity))
      return *each.fold;
  Integers &integers = body_.integers;
  Value *sum = nullptr;
  for (const Term &term : accumulation.terms) {
    Value *value = under(term.conditions, term.value, identity, integers);
    sum = sum == nullptr ? term.isSubtracted ? integers.apply(Op::Negate, value) : value
                         : integers.apply(term.isSubtracted ? Op::Subtract : op, sum, value);
  }
  // A total that must fit its type has to be exact.
  std::optional<unsigned> lowBits;
  if (!isExtremeOp(op) && accumulation.narrowings.empty())
    lowBits = accumulation.type->bits;
  grid::Region domain = domain_;
  Equation *result = nullptr;
  for (const size_t dimension : dimensions_) {
    const grid::Region hull = domain.withoutStrides().merged();
    if (result != nullptr)
      sum = body_.refer(*result, body_.indices(body_.depth()));
    if (domain.hasStride())
      sum = integers.select(body_.valueOfFormula(grid::conditionOf(domain, hull)), sum, identity);
    const unsigned collapsed =
        result == nullptr ? 0 : result->collapsed | 1U << result->fold->dimension;
    result = &body_.nest.addEquation(body_, sum, name);
    result->region = hull;
    result->collapsed = collapsed;
    result->fold = {op, dimension, identity, lowBits};
    domain = collapse(body_.unit, hull, dimension);
  }
  known_.push_back({op, accumulation.type, accumulation.terms, identity, result});
  return *result;
}

Value *Folder::total(const Accumulation &accumulation, Value *start, const std::string &name,
                     LoopBody &reader, Value *guard) {
  std::vector<Term> terms;
  for (const Term &term : accumulation.terms)
    split(term, accumulation.op, terms);
  struct Part {
    Parties parties;
    Conditions fixed;
    Accumulation terms;
  };
  std::vector<Part> parts;
  for (Term &term : terms) {
    Part part{body_.partiesOf(term.value, kBothParties), {}, accumulation};
    for (const auto &each : std::exchange(term.conditions, {})) {
      const bool isFixed = !body_.publics.isPublic(each.first) && !varies(each.first);
      (isFixed ? part.fixed : term.conditions).push_back(each);
      part.parties |= isFixed ? 0 : body_.partiesOf(each.first, kBothParties);
    }
    part.terms.terms.clear();
    auto home = llvm::find_if(parts, [&](const Part &other) {
      return other.fixed == part.fixed && (other.parties == part.parties || part.parties == 0);
    });
    if (home == parts.end())
      home = parts.insert(home, std::move(part));
    home->terms.terms.push_back(term);
  }
  Value *identity = identityOf(accumulation, start, body_.integers);
  for (const Part &part : parts) {
    Equation &all = fold(part.terms, identity, name);
    Value *value = body_.refer(all, body_.indices(body_.depth()));
    start = reader.integers.apply(
        accumulation.op, start,
        resultOf(all, under(part.fixed, value, identity, body_.integers), reader, guard));
  }
  for (grid::Narrowing narrowing : accumulation.narrowings) {
    narrowing.value = start;
    narrowing.conditions.clear();
    reader.narrowings.push_back(std::move(narrowing));
  }
  return reader.integers.wrap(start, accumulation.type->bits, accumulation.type->isSigned);
}

} // namespace wavegate::lowering
