// Recognises the reads of a rolled loop that can share a shift.
#include "compiler/lowering/loop_nest.h"
#include "compiler/lowering/nest_array.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;
using llvm::Instruction;

constexpr int64_t kLeastShiftedElements = 16;
/// Offsets below this leave room for sums in 64 bits.
constexpr unsigned kMaxTermBits = 40;
constexpr size_t kMaxSubscriptInstructions = 32;

/// How many of the outermost indices it takes to compute a value. One more than the body has, if
/// the value cannot be computed anywhere else.
size_t depthOf(LoopBody &body, Value *value) {
  const size_t never = body.depth() + 1;
  size_t depth = 0;
  const auto notePublic = [&](Value *part) {
    if (!llvm::isa<llvm::Constant>(part) && body.publics.isPublic(part))
      depth = std::max<size_t>(
          depth, std::bit_width(body.publics.formula(part).variablesFrom(body.unit.sizes.size())));
  };
  notePublic(value);
  body.walk(value, [&](Value *part) {
    const Placeholder *placeholder = body.placeholderOf(part);
    if ((placeholder != nullptr && placeholder->kind == Placeholder::Kind::Pending) ||
        body.isChecked(part))
      depth = never;
    llvm::for_each(body.operandsOf(part), notePublic);
    return depth != never;
  });
  return depth;
}

std::optional<int64_t> constantOf(LoopBody &body, const Value *value) {
  const llvm::ConstantRange values = body.ranges().of(value);
  const llvm::APInt *number = values.getSingleElement();
  return number != nullptr && number->isSignedIntN(kMaxTermBits)
             ? std::optional(number->getSExtValue())
             : std::nullopt;
}

/// Finds the one sum of an offset and an amount that a subscript is made from.
class SumFinder {
public:
  SumFinder(LoopBody &body, ShiftedRead &read) : body_(body), read_(read) {}

  /// Returns the depth of all else that the subscript needs.
  std::optional<size_t> run() {
    if (!visit(read_.index()) || read_.sum == nullptr)
      return std::nullopt;
    read_.period = periodOf(read_.index());
    return depth_;
  }

private:
  bool visit(Value *value) {
    while (auto *extension = llvm::dyn_cast<llvm::SExtInst>(value))
      value = extension->getOperand(0);
    if (llvm::isa<llvm::Constant>(value) || value == read_.sum || !seen_.insert(value).second)
      return true;
    if (body_.publics.isPublic(value)) {
      depth_ = std::max(depth_, depthOf(body_, value));
      return true;
    }
    if (body_.placeholderOf(value) != nullptr || body_.unit.roleOf(value) != nullptr ||
        body_.isChecked(value) || seen_.size() > kMaxSubscriptInstructions)
      return false;
    return (read_.sum == nullptr && takeApart(value)) ||
           llvm::all_of(body_.operandsOf(value), [&](Value *operand) { return visit(operand); });
  }

  bool takeApart(Value *sum) {
    Integers &integers = body_.integers;
    const IndexTerms terms = splitIndex(integers, sum, [&](Value *value) {
      return body_.publics.isPublic(value) &&
             llvm::isIntN(kMaxTermBits, body_.publics.range(value).low) &&
             llvm::isIntN(kMaxTermBits, body_.publics.range(value).high);
    });
    Value *offset = integers.constant(0);
    for (const auto &[value, isSubtracted] : terms.offsets)
      offset = integers.apply(isSubtracted ? Op::Subtract : Op::Add, offset, value);
    const size_t depth = depthOf(body_, terms.amount.value);
    if (depth >= depthOf(body_, offset))
      return false;
    depth_ = std::max(depth_, depth);
    std::tie(read_.sum, read_.offset, read_.amount) = std::tuple(sum, offset, terms.amount);
    return true;
  }

  /// Whether a value equals the sum.
  bool followsSum(Value *value) {
    value = body_.bare(value);
    const auto *sum = llvm::dyn_cast<llvm::BinaryOperator>(value);
    return value == read_.sum ||
           (sum != nullptr && sum->getOpcode() == Instruction::Add &&
            constantOf(body_, sum->getOperand(1)) == 0 && followsSum(sum->getOperand(0)));
  }

  int64_t periodOf(Value *value) {
    if (body_.publics.isPublic(value) || constantOf(body_, value))
      return 1;
    if (value == read_.sum)
      return 0;
    auto &instruction = *llvm::cast<Instruction>(value);
    if (followsSum(instruction.getOperand(0))) {
      if (llvm::isa<llvm::TruncInst>(value) && Integers::widthOf(value) < kMaxTermBits)
        return int64_t{1} << Integers::widthOf(value);
      const int64_t other =
          instruction.isBinaryOp() ? constantOf(body_, instruction.getOperand(1)).value_or(0) : 0;
      if (other > 0 && instruction.getOpcode() == Instruction::And)
        return static_cast<int64_t>(llvm::NextPowerOf2(other));
      if (other > 0 && instruction.getOpcode() == Instruction::SRem &&
          body_.ranges().of(read_.sum).isAllNonNegative())
        return other;
    }
    int64_t period = 1;
    for (Value *operand : body_.operandsOf(value)) {
      const int64_t part = periodOf(operand);
      period = period == 1 ? part : part == 1 || part == period ? period : 0;
    }
    return period;
  }

  LoopBody &body_;
  ShiftedRead &read_;
  llvm::DenseSet<const Value *> seen_;
  size_t depth_ = 0;
};

/// An object of a loop's body, and those that it views, as they are now.
std::shared_ptr<Object> frozenCopy(const Object &object, const grid::Unit &unit) {
  auto copy = std::make_shared<Object>(object);
  Backing &backing = copy->backing;
  if (backing.kind == Backing::Kind::Outer && backing.outer->home != unit.entry) {
    backing.frozen = frozenCopy(*backing.outer, unit);
    backing.outer = backing.frozen.get();
  }
  return copy;
}

/// Follows the views of an array to what holds its elements, if another loop can read that.
bool findSource(ShiftedRead &read) {
  LoopBody &body = *read.reader;
  auto &[holder, cell, arraysAbove] = read.source;
  cell = read.place.firstCell + read.cell;
  const Object *object = read.place.object.get();
  for (; object->home != body.unit.entry; object = object->backing.outer) {
    const Leaf leaf(*object->type, cell);
    if (object->leaves.contains(leaf.number)) {
      read.corner = leaf.position;
      holder = read.assigned = assignedElements(*object, cell);
      return read.assigned != nullptr;
    }
    if (object->isCarried || !object->cells.empty())
      body.nest.needElements(*object, leaf);
    const Backing &backing = object->backing;
    cell += backing.firstCell;
    arraysAbove += backing.arraysAbove;
    holder = backing.table;
    if (backing.kind != Backing::Kind::Outer)
      return backing.kind == Backing::Kind::Input || backing.kind == Backing::Kind::Table;
  }
  holder = object;
  return true;
}

} // namespace

std::optional<ShiftedRead> asShiftedRead(LoopBody &reader, const Place &place, int64_t cell) {
  const auto isSecret = [&](const Subscript &each) { return !reader.publics.isPublic(each.index); };
  const bool isEager = reader.lowerer.context().rolling == frontend::Rolling::Always;
  if (llvm::count_if(place.subscripts, isSecret) != 1)
    return std::nullopt;
  const size_t subscript = llvm::find_if(place.subscripts, isSecret) - place.subscripts.begin();
  ShiftedRead read{.reader = &reader,
                   .place = place,
                   .cell = cell,
                   .subscript = subscript,
                   .region = reader.region,
                   .guard = reader.guard};
  if (read.array().capacity < kLeastShiftedElements && !isEager)
    return std::nullopt;
  std::optional<size_t> depth = SumFinder(reader, read).run();
  if (!depth || !findSource(read))
    return std::nullopt;
  for (const Subscript &other : place.subscripts)
    if (!isSecret(other))
      depth = std::max(*depth, depthOf(reader, other.index));
  const size_t moving = depthOf(reader, read.offset);
  // A loop around the one in which the offset moves mostly changes an array that the nest assigns.
  if (read.assigned != nullptr)
    depth = std::max({*depth, read.assigned->home().depth(), moving - 1});
  for (LoopBody *loop = &reader; loop->parent != nullptr; loop = loop->parent)
    if (loop->source != nullptr && loop->parent->depth() >= *depth &&
        loop->parent->depth() < moving)
      read.loop = loop;
  if (read.loop == nullptr)
    return std::nullopt;
  if (place.object->home != reader.unit.entry)
    read.place.object = frozenCopy(*place.object, reader.unit);
  return read;
}

} // namespace wavegate::lowering
