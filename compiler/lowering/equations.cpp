#include "compiler/ir/relation.h"
#include "compiler/lowering/index_terms.h"
#include "compiler/lowering/loop_nest.h"

#include <llvm/IR/IntrinsicInst.h>

namespace wavegate::lowering {
namespace {

using frontend::Op;
using Kind = Placeholder::Kind;

/// Gives a loop's body placeholders for the values of the code around it.
class LoopCaptures : public Captures {
public:
  explicit LoopCaptures(Body &entry) : Captures(entry, 0) {}
  LoopCaptures(LoopBody &parent, unsigned phase)
      : Captures(parent, *parent.captures), parent_(&parent), phase_(phase) {}

  Value *element(const std::shared_ptr<const CapturedArray> &array,
                 llvm::ArrayRef<Value *> position, Body &slot) override {
    return static_cast<LoopBody &>(slot).add(
        {.kind = Kind::Element, .position = position.vec(), .array = array},
        rangeOfType(*array->scalar));
  }

private:
  Value *secret(Value *value, Body &slot) override {
    auto &reader = static_cast<LoopBody &>(slot);
    Value *&known = placeholders_[{&reader, value}];
    if (known != nullptr)
      return known;
    if (parent_ == nullptr) {
      const unsigned width = Integers::widthOf(value);
      return known = reader.add({.kind = Kind::Scalar, .value = value},
                                AmountBits::of(reader.unit, value).isSigned
                                    ? llvm::ConstantRange::getFull(width)
                                    : llvm::ConstantRange::getFull(width - 1).zeroExtend(width));
    }
    Equation *&equation = equations_[value];
    if (equation == nullptr) {
      equation = &parent_->nest.addEquation(*parent_, value, "captured");
      equation->phase = phase_;
    }
    return known = reader.refer(*equation, reader.indices(parent_->depth()));
  }

  LoopBody *parent_ = nullptr;
  unsigned phase_ = 0;
  llvm::DenseMap<Value *, Equation *> equations_;
  llvm::DenseMap<std::pair<const LoopBody *, Value *>, Value *> placeholders_;
};

Parties partiesOfStore(const Context &context, size_t number) {
  if (const std::optional<plan::Party> party = context.unit.stores[number].layout.knownBy)
    return *party == plan::Party::Alice ? 1 : 2;
  const auto known = context.partiesOfStores.find(number);
  return known == context.partiesOfStores.end() ? kBothParties : known->second;
}

bool areSameWithin(LoopBody &body, Value *a, Value *b, int &budget) {
  a = body.bare(a);
  b = body.bare(b);
  if (a == b)
    return true;
  if (body.publics.isPublic(a) && body.publics.isPublic(b))
    return body.publics.formula(a) == body.publics.formula(b);
  const auto same = [&](const auto &first, const auto &second) {
    return std::ranges::equal(
        first, second, [&](Value *x, Value *y) { return areSameWithin(body, x, y, budget); });
  };
  if (--budget < 0)
    return false;
  const Placeholder *p = body.placeholderOf(a);
  const Placeholder *q = body.placeholderOf(b);
  if (p != nullptr && q != nullptr)
    return p->kind == q->kind && p->kind != Placeholder::Kind::Pending &&
           std::tie(p->value, p->equation, p->store, p->array) ==
               std::tie(q->value, q->equation, q->store, q->array) &&
           same(body.operandsOf(a), body.operandsOf(b));
  llvm::Instruction *x = body.instructionOf(a);
  llvm::Instruction *y = body.instructionOf(b);
  return x != nullptr && y != nullptr && x->isSameOperationAs(y) &&
         same(Values(x->value_op_begin(), x->value_op_end()),
              Values(y->value_op_begin(), y->value_op_end()));
}

} // namespace

bool encloses(const LoopBody *outer, const LoopBody *body) {
  return body != nullptr && (body == outer || encloses(outer, body->parent));
}

llvm::ConstantRange rangeOfType(const Type &scalar) {
  const auto all = llvm::ConstantRange::getFull(scalar.bits);
  return scalar.isSigned ? all : all.zeroExtend(scalar.bits + 1);
}

Parties partiesOfEntry(Context &context, const Value *value) {
  const llvm::BasicBlock &code = context.unit.entry->front();
  llvm::DenseMap<const Value *, Parties> &known = context.partiesOfValues;
  const llvm::Instruction *&last = context.lastWithParties;
  for (auto next = last == nullptr ? code.begin() : std::next(last->getIterator());
       next != code.end(); ++next) {
    last = &*next;
    const grid::Role *read = context.unit.roleOf(last, grid::Role::Kind::Read);
    Parties parties = read == nullptr ? 0 : partiesOfStore(context, read->number);
    for (const Value *operand : last->operand_values())
      parties |= known.lookup(operand);
    if (parties != 0)
      known[last] = parties;
  }
  return known.lookup(value);
}

Value *Fold::join(Value *earlier, Value *later, Integers &integers) const {
  if (!ranking)
    return integers.apply(op, earlier, later);
  Value *first = integers.apply(Op::ShiftRight, earlier, integers.constant(ranking->unrankedBits));
  Value *second = integers.apply(Op::ShiftRight, later, integers.constant(ranking->unrankedBits));
  return ranking->prefersLater ? integers.select(integers.less(second, first), earlier, later)
                               : integers.select(integers.less(first, second), later, earlier);
}

llvm::ConstantRange Equation::range(int64_t terms) const {
  llvm::ConstantRange values = body->ranges().of(value);
  if (!fold)
    return values;
  const unsigned bits = std::max(values.getBitWidth(), Integers::widthOf(fold->identity));
  values = values.sextOrTrunc(bits);
  if (fold->op == Op::Min || fold->op == Op::Max)
    return values.unionWith(Integers::known(fold->identity)->sextOrTrunc(bits),
                            llvm::ConstantRange::Signed);
  const bool isSigned = !values.isAllNonNegative() || fold->op == Op::BitAnd;
  unsigned needed = isSigned ? values.getMinSignedBits() : std::max(values.getActiveBits(), 1U);
  if (fold->op == Op::Add)
    needed += llvm::Log2_64_Ceil(
        std::min(terms, region.range(body->unit.index(fold->dimension)).count()));
  const auto all = llvm::ConstantRange::getFull(std::min(needed, fold->lowBits.value_or(needed)));
  return isSigned ? all : all.zeroExtend(all.getBitWidth() + 1);
}

bool Placeholder::isOfSamePass(LoopBody &reader) const {
  return equation->body == &reader && llvm::all_of(llvm::enumerate(position), [&](auto index) {
           return reader.publics.affine(index.value()) == reader.unit.index(index.index());
         });
}

LoopBody::LoopBody(LoopNest &owner, Lowerer &outside, const grid::Region &points,
                   std::vector<std::string> names)
    : Body(outside.context().unit, "", points, names), nest(owner), parent(outside.loopBody()),
      indexNames(std::move(names)), passes(points), exact(points),
      phase(parent == nullptr ? 0 : parent->loops++),
      captures(parent == nullptr ? std::make_unique<LoopCaptures>(outside.body())
                                 : std::make_unique<LoopCaptures>(*parent, phase)),
      state{.captures = captures.get(), .maySplit = false, .loop = this}, frame(outside.frame()),
      lowerer(outside.context(), *this, &state, &frame), ranges_(unit) {
  ranges_.setIndices(*function, indexBox);
  integers.builder().SetCurrentDebugLocation(
      outside.integers().builder().getCurrentDebugLocation());
  guard = copyPublic(outside.reachedIf());
  if (parent != nullptr) {
    state.owner = parent->state.owner;
    state.isRepeat = parent->state.isRepeat;
  }
}

LoopBody::~LoopBody() {
  function->dropAllReferences();
  function->eraseFromParent();
}

Value *LoopBody::add(Placeholder placeholder, const llvm::ConstantRange &values) {
  llvm::IRBuilder<> &builder = integers.builder();
  const unsigned bits = std::max(grid::magnitudeBits(values), 1U);
  Value *value = builder.CreateFreeze(llvm::PoisonValue::get(builder.getIntNTy(bits)));
  if (values.isAllNonNegative())
    value = builder.CreateZExt(value, builder.getIntNTy(bits + 1));
  placeholders.emplace(value, std::move(placeholder));
  return value;
}

Value *LoopBody::addPending(const Type &scalar) { return add({}, rangeOfType(scalar)); }

Value *LoopBody::refer(Equation &equation, Values position, Value *onlyIf) {
  position.resize(equation.body->depth(), integers.constant(0));
  return add({.kind = Kind::Equation,
              .equation = &equation,
              .position = std::move(position),
              .guard = onlyIf != nullptr ? onlyIf : integers.constant(-1)},
             equation.range());
}

Value *LoopBody::valueOfFormula(const plan::Formula &formula) {
  using Node = plan::Formula::Op;
  static const std::map<Node, Op> kOperators{{Node::Add, Op::Add},
                                             {Node::Multiply, Op::Multiply},
                                             {Node::Divide, Op::Divide},
                                             {Node::And, Op::BitAnd},
                                             {Node::ShiftRight, Op::ShiftRight},
                                             {Node::Or, Op::BitOr},
                                             {Node::Equal, Op::Equal},
                                             {Node::Less, Op::Less}};
  Values values;
  for (const plan::Formula::Node &node : formula.nodes) {
    const auto [a, b, c] = node.operands;
    values.push_back(node.op == Node::Term ? valueOf(node.term)
                     : node.op == Node::Select
                         ? integers.select(values[a], values[b], values[c])
                         : integers.apply(kOperators.at(node.op), values[a], values[b]));
  }
  if (!publics.isPublic(values.back()))
    throw CannotRoll{"its subscripts need numbers of over 64 bits"};
  return values.back();
}

Value *LoopBody::isIn(const grid::Region &part) {
  return valueOfFormula(grid::conditionOf(part, passes));
}

const Placeholder *LoopBody::placeholderOf(const Value *value) const {
  const auto found = placeholders.find(value);
  return found == placeholders.end() ? nullptr : &found->second;
}

llvm::Instruction *LoopBody::instructionOf(Value *value) const {
  return placeholderOf(value) == nullptr ? llvm::dyn_cast<llvm::Instruction>(value) : nullptr;
}

Value *LoopBody::bare(Value *value) {
  const auto *cast = llvm::dyn_cast_or_null<llvm::CastInst>(instructionOf(value));
  if (cast == nullptr)
    return value;
  Value *operand = cast->getOperand(0);
  if (ranges().isExact(*cast))
    return bare(operand);
  // A store in an unsigned type.
  const auto *cut = llvm::dyn_cast<llvm::TruncInst>(operand);
  if (!llvm::isa<llvm::ZExtInst>(cast) || cut == nullptr)
    return value;
  const llvm::ConstantRange values = ranges().of(cut->getOperand(0));
  return values.isAllNonNegative() && values.getActiveBits() <= Integers::widthOf(cut)
             ? bare(cut->getOperand(0))
             : value;
}

bool LoopBody::areSame(Value *a, Value *b) {
  constexpr int kComparedValues = 4096;
  int budget = kComparedValues;
  return areSameWithin(*this, a, b, budget);
}

bool LoopBody::isChecked(Value *value) {
  using Concern = grid::Narrowing::Concern;
  // A wire that may depend on no input counts as one of both parties.
  const auto hasInput = [&] {
    bool found = false;
    walk(value, [&](Value *part) {
      found |= std::has_single_bit(partiesOf(part, kBothParties));
      return !found;
    });
    return found;
  };
  return llvm::any_of(narrowings, [&](const grid::Narrowing &each) {
    return each.value == value && each.concern != Concern::None &&
           (each.concern != Concern::WithoutInputs || !hasInput());
  });
}

llvm::SmallVector<Value *, 4> LoopBody::operandsOf(Value *value) const {
  llvm::SmallVector<Value *, 4> operands;
  if (const Placeholder *placeholder = placeholderOf(value)) {
    llvm::append_range(operands, placeholder->position);
    if (placeholder->guard != nullptr)
      operands.push_back(placeholder->guard);
    if (placeholder->kind == Kind::Alias)
      operands.push_back(placeholder->value);
  } else if (auto *instruction = llvm::dyn_cast<llvm::Instruction>(value)) {
    llvm::copy_if(instruction->operand_values(), std::back_inserter(operands),
                  [](const Value *operand) { return !llvm::isa<llvm::Constant>(operand); });
  }
  return operands;
}

void LoopBody::walk(Value *start, llvm::function_ref<bool(Value *)> visit) {
  llvm::DenseSet<const Value *> seen;
  for (llvm::SmallVector<Value *> pending = {start}; !pending.empty();) {
    Value *value = pending.pop_back_val();
    if (!llvm::isa<llvm::Constant>(value) && !publics.isPublic(value) &&
        seen.insert(value).second && visit(value))
      llvm::append_range(pending, operandsOf(value));
  }
}

const grid::Ranges &LoopBody::ranges() {
  const llvm::BasicBlock &code = function->front();
  for (auto next = lastRanged_ == nullptr ? code.begin() : std::next(lastRanged_->getIterator());
       next != code.end(); ++next) {
    lastRanged_ = &*next;
    if (llvm::isa<llvm::FreezeInst>(lastRanged_))
      ranges_.set(lastRanged_, llvm::isa<llvm::PoisonValue>(lastRanged_->getOperand(0))
                                   ? llvm::ConstantRange::getFull(Integers::widthOf(lastRanged_))
                                   : ranges_.of(lastRanged_->getOperand(0)));
    else
      ranges_.update(*next);
    gates_ += gatesOf(lastRanged_);
  }
  return ranges_;
}

double LoopBody::gates() {
  std::ignore = ranges();
  return gates_;
}

double LoopBody::gatesOf(const Value *value) {
  constexpr double kAdderGates = 5;
  constexpr double kChoiceGates = 3;
  const auto *instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (!llvm::isa<llvm::BinaryOperator, llvm::ICmpInst, llvm::SelectInst, llvm::IntrinsicInst>(
          value) ||
      publics.isPublic(value))
    return 0;
  const auto bitsOf = [&](const Value *number) -> double {
    return llvm::isa<llvm::Constant>(number) ? 0 : grid::magnitudeBits(ranges_.of(number));
  };
  const double result = bitsOf(value);
  const double left = bitsOf(instruction->getOperand(0));
  const double right = bitsOf(instruction->getOperand(1));
  switch (instruction->getOpcode()) {
  case llvm::Instruction::Add:
  case llvm::Instruction::Sub:
    return kAdderGates * std::max(std::min(left, right), 1.0);
  case llvm::Instruction::Mul:
  case llvm::Instruction::SDiv:
  case llvm::Instruction::SRem:
    return kAdderGates * std::max(left, 2.0) * std::max(right, 2.0) *
           std::min(result / (left + right + 1), 1.0);
  case llvm::Instruction::Shl:
  case llvm::Instruction::AShr:
    return kChoiceGates * left * right;
  case llvm::Instruction::Select:
    if (publics.isPublic(instruction->getOperand(0)))
      return 0;
    if (right + bitsOf(instruction->getOperand(2)) == 0)
      return 0;
    return std::min(right, bitsOf(instruction->getOperand(2))) == 0 ? result
                                                                    : kChoiceGates * result;
  case llvm::Instruction::ICmp:
    return kChoiceGates * std::max(left, right);
  case llvm::Instruction::Call:
    return 2 * kChoiceGates * result;
  default:
    return std::min(left, right);
  }
}

bool LoopBody::mayBePublic(Value *value) {
  bool found = false;
  walk(value, [&](Value *part) {
    found |= placeholderOf(part) != nullptr && partiesOf(part, 0) == 0;
    return !found;
  });
  return found;
}

Parties LoopBody::partiesOf(Value *value, Parties unsettled) {
  Context &context = lowerer.context();
  Parties parties = 0;
  walk(value, [&](Value *part) {
    if (const grid::Role *read = unit.roleOf(part, grid::Role::Kind::Read))
      parties |= partiesOfStore(context, read->number);
    const Placeholder *placeholder = placeholderOf(part);
    if (placeholder == nullptr)
      return parties != kBothParties;
    if (placeholder->kind == Kind::Pending)
      parties |= unsettled;
    else if (placeholder->kind == Kind::Wire)
      parties |= partiesOfStore(context, placeholder->store);
    else if (placeholder->kind == Kind::Scalar)
      parties |= partiesOfEntry(context, placeholder->value);
    else if (placeholder->kind == Kind::Element)
      parties |= placeholder->array->parties;
    else if (Equation *equation = placeholder->equation)
      parties |= nest.isTraced()       ? equation->parties
                 : equation->isCarried ? unsettled
                                       : equation->body->partiesOf(equation->value, unsettled);
    return parties != kBothParties;
  });
  return parties;
}

Carriers::Carriers(LoopBody &body, llvm::ArrayRef<Value *> starts)
    : body_(body), none_(starts.size()) {
  for (size_t i = 0; i < starts.size(); ++i)
    if (starts[i] != nullptr)
      known_.try_emplace(starts[i], none_).first->second.set(i);
}

const llvm::SmallBitVector &Carriers::of(Value *value) {
  if (llvm::isa<llvm::Constant>(value) || body_.publics.isPublic(value))
    return none_;
  const auto [entry, isNew] = known_.try_emplace(value, none_);
  llvm::SmallBitVector &starts = entry->second;
  if (isNew)
    for (Value *operand : body_.operandsOf(value))
      starts |= of(operand);
  return starts;
}

} // namespace wavegate::lowering
