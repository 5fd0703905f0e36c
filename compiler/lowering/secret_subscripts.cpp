// Loads and stores at any subscripts. A secret one takes a multiplexer or a decoder, and a long one
// a loop over blocks of those.
#include "compiler/lowering/long_arrays.h"
#include "compiler/lowering/loop_nest.h"
#include "compiler/lowering/nest_array.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;

/// Each block costs about one element more, to test the index's high bits. Each element of an array
/// that a loop assigns is an access for the analysis, so those blocks are smaller.
constexpr unsigned kReadBlockBits = 6;
constexpr unsigned kAssignedBlockBits = 4;
/// From this many bits that a subscript can reach, a loop takes it: inside a rolled loop, and else.
constexpr int64_t kLongBitsInLoop = 1 << 12;
constexpr int64_t kLongBits = 1 << 15;
/// A multiplexer of constants mostly folds, so it stays whole up to this many.
constexpr int64_t kLongConstants = 1 << 16;

/// The elements that an index of this width can name.
int64_t reach(const Subscript &subscript) {
  const unsigned bits = std::min(Integers::widthOf(subscript.index) - 1, 62U);
  return std::min(subscript.array->capacity, int64_t{1} << bits);
}

struct SortedSubscripts {
  SortedSubscripts(const Place &place, Body &body) {
    for (const Subscript &subscript : place.subscripts)
      (body.publics.isPublic(subscript.index) ? publics : secrets).push_back(subscript);
  }

  llvm::SmallVector<Subscript, 2> publics;
  llvm::SmallVector<Subscript, 2> secrets;
};

/// One subscript of a place, cut into the number of a block and an index within that.
class Blocks {
public:
  Blocks(Lowerer &outside, const Place &place, size_t subscript, unsigned bits)
      : outside_(outside), place_(place), subscript_(subscript),
        bits_(SortedSubscripts(place, outside.body()).secrets.size() > 1 ? 0
              : outside.context().rolling == frontend::Rolling::Always   ? 1
                                                                         : bits) {
    Integers &integers = outside.integers();
    const Subscript &cut = place.subscripts[subscript];
    high_ = integers.apply(Op::ShiftRight, cut.index, integers.constant(bits_));
    low_ = bits_ == 0 ? integers.constant(0) : integers.wrap(cut.index, bits_, false);
  }

  [[nodiscard]] Value *last() const {
    Integers &integers = outside_.integers();
    const Subscript &cut = place_.subscripts[subscript_];
    Value *length = reach(cut) < cut.array->capacity ? integers.constant(reach(cut))
                                                     : outside_.body().valueOf(cut.array->length);
    return integers.apply(Op::ShiftRight, integers.apply(Op::Add, length, integers.constant(-1)),
                          integers.constant(bits_));
  }
  [[nodiscard]] Value *isIn(Lowerer &inside, Value *block) const {
    return inside.integers().equal(inside.import(high_, outside_.body()), block);
  }
  [[nodiscard]] Value *low(Lowerer &inside) const { return inside.import(low_, outside_.body()); }

  /// The elements of a block, as parts of `object`.
  [[nodiscard]] std::vector<Place> elements(Lowerer &inside, Value *block,
                                            std::shared_ptr<Object> object) const {
    Integers &integers = inside.integers();
    Place place = inside.import(place_, outside_.body(), subscript_);
    place.object = std::move(object);
    const Subscript cut = place.subscripts[subscript_];
    std::vector<Place> all;
    for (int64_t i = 0; i < int64_t{1} << bits_; ++i) {
      Value *first = integers.apply(Op::Multiply, block, integers.constant(int64_t{1} << bits_));
      Value *index = integers.apply(Op::Add, first, integers.constant(i));
      Place &element = all.emplace_back(place);
      element.subscripts[subscript_].index = index;
      if (const llvm::APInt *number = Integers::known(index)) {
        element.subscripts.erase(element.subscripts.begin() + subscript_);
        element.firstCell += number->getSExtValue() * cut.array->element().cells;
        element.outOfRange = number->sge(cut.array->capacity);
      }
    }
    return all;
  }

private:
  Lowerer &outside_;
  const Place &place_;
  size_t subscript_;
  unsigned bits_;
  Value *high_;
  Value *low_;
};

/// A tree of choices on the index's bits.
Value *multiplex(Integers &integers, Value *index, std::vector<Value *> values) {
  for (size_t gap = 1, level = 0; gap < values.size(); gap *= 2, ++level) {
    Value *bit = integers.bit(index, level);
    for (size_t i = 0; i + gap < values.size(); i += 2 * gap)
      values[i] = integers.select(bit, values[i + gap], values[i]);
  }
  return values[0];
}

/// Each bit of the index splits the cases so far in two, for one AND each.
std::vector<Value *> decode(Integers &integers, Value *index, size_t count, Value *enabled) {
  std::vector<Value *> cases(count);
  cases[0] = enabled;
  for (unsigned level = llvm::Log2_64_Ceil(count); level-- > 0;) {
    Value *bit = integers.bit(index, level);
    const size_t gap = size_t{1} << level;
    for (size_t i = 0; i + gap < count; i += 2 * gap) {
      cases[i + gap] = integers.both(cases[i], bit);
      cases[i] = integers.apply(Op::BitXor, cases[i], cases[i + gap]);
    }
  }
  return cases;
}

} // namespace

Value *Memory::load(const Place &place, int64_t cell) {
  if (place.outOfRange)
    return integers_.constant(0);
  if (place.subscripts.empty())
    return cellOf(*place.object, place.firstCell + cell);
  if (LoopBody *loop = owner_.loopBody())
    if (Value *shifted = loop->nest.readShifted(*loop, place, cell))
      return shifted;
  if (const std::optional<size_t> subscript = longSubscript(place, cell, false))
    return loadInBlocks(place, cell, *subscript);
  cell += place.firstCell;
  SortedSubscripts sorted(place, body_);
  Value *direct =
      sorted.publics.empty() ? nullptr : loadDirectly(*place.object, cell, sorted.publics, 0);
  if (direct != nullptr && sorted.secrets.empty())
    return direct;
  if (direct == nullptr) {
    sorted.publics.clear();
    sorted.secrets = place.subscripts;
  }
  Value *chosen = loadByChoice(*place.object, cell, sorted.secrets, sorted.publics);
  return integers_.select(isInRange(sorted.secrets), chosen, integers_.constant(0));
}

/// Out of range it gives any element.
Value *Memory::loadByChoice(const Object &object, int64_t cell, Subscripts subscripts,
                            Subscripts publics) {
  if (subscripts.empty()) {
    Value *direct = publics.empty() ? cellOf(object, cell) : loadDirectly(object, cell, publics, 0);
    return direct != nullptr
               ? direct
               : integers_.select(isInRange(publics), loadByChoice(object, cell, publics, {}),
                                  integers_.constant(0));
  }
  const Subscript &subscript = subscripts.front();
  if (reach(subscript) * std::max<int64_t>(subscript.array->element().cells, 2) > kMaxUnrolled)
    throw TooLong();
  const auto element = [&](int64_t i) {
    return loadByChoice(object, cell + i * subscript.array->element().cells,
                        subscripts.drop_front(), publics);
  };
  if (Value *shifted = shifts_.read(subscript.index, reach(subscript), element, owner_.loopBody()))
    return shifted;
  std::vector<Value *> values(reach(subscript));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = element(i);
  return multiplex(integers_, subscript.index, std::move(values));
}

Value *Memory::isInRange(Subscripts subscripts) {
  Value *inRange = integers_.constant(-1);
  for (const Subscript &subscript : subscripts)
    inRange = integers_.both(
        inRange, integers_.isBelow(subscript.index, integers_.constant(subscript.array->capacity)));
  return inRange;
}

void Memory::update(const Place &place, int64_t cell, const Update &update) {
  this->update(place, cell, integers_.constant(-1), update);
}

void Memory::update(const Place &place, int64_t cell, Value *enabled, const Update &update) {
  if (place.outOfRange)
    return;
  if (const std::optional<size_t> subscript = longSubscript(place, cell, true))
    return storeInBlocks(place, cell, *subscript, enabled, update);
  cell += place.firstCell;
  SortedSubscripts sorted(place, body_);
  // Assigned elements drop a write that is out of range by themselves.
  if (assignedElements(*place.object, cell) != nullptr)
    return storeByChoice(place, cell, sorted.secrets, sorted.publics,
                         integers_.both(enabled, isInRange(sorted.secrets)), update);
  if (LoopBody *loop = owner_.loopBody(); loop != nullptr && !sorted.publics.empty())
    loop->nest.needElements(*place.object, Leaf(*place.object->type, cell));
  // Cells past an array's run-time length stay zero, so reads need no such check.
  Value *inRange = isInRange(place.subscripts);
  enabled = enabled == integers_.constant(-1) ? inRange : integers_.both(enabled, inRange);
  for (const Subscript &subscript : place.symbolic)
    enabled = integers_.both(
        enabled, integers_.less(subscript.index, body_.valueOf(subscript.array->length)));
  storeByChoice(place, cell, place.subscripts, {}, enabled, update);
}

void Memory::storeByChoice(const Place &place, int64_t cell, Subscripts subscripts,
                           Subscripts publics, Value *enabled, const Update &update) {
  if (!subscripts.empty()) {
    const Subscript &subscript = subscripts.front();
    if (reach(subscript) * subscript.array->element().cells > kMaxUnrolled)
      throw TooLong();
    const std::vector<Value *> cases =
        decode(integers_, subscript.index, reach(subscript), enabled);
    for (size_t i = 0; i < cases.size(); ++i)
      storeByChoice(place, cell + i * subscript.array->element().cells, subscripts.drop_front(),
                    publics, cases[i], update);
    return;
  }
  const Object &object = *place.object;
  NestArray *elements = assignedElements(object, cell);
  const Position position =
      elements == nullptr ? Position() : positionOf(Leaf(*object.type, cell), publics);
  const auto old = [&] {
    return elements == nullptr ? cellOf(object, cell) : elements->load(owner_, position);
  };
  Value *value = update.value;
  if (update.op) {
    Value *term = integers_.select(enabled, value, integers_.constant(0));
    value = owner_.narrow(integers_.apply(*update.op, old(), term), object.type->cellType(cell),
                          update.where);
  } else if (enabled != integers_.constant(-1)) {
    value = integers_.select(enabled, value, old());
  }
  if (elements == nullptr)
    setCell(place.object, cell, value);
  else
    elements->store(owner_, position, value);
}

/// The first secret subscript, if they reach so much that a loop should take it.
std::optional<size_t> Memory::longSubscript(const Place &place, int64_t cell, bool writes) {
  if (place.subscripts.empty() || !owner_.nestsMayRoll())
    return std::nullopt;
  const auto *first = llvm::find_if(place.subscripts, [&](const Subscript &subscript) {
    return !body_.publics.isPublic(subscript.index);
  });
  if (first == place.subscripts.end())
    return std::nullopt;
  // The reads of an unrolled loop share a shift through their multiplexers.
  if (const Context &context = owner_.context(); !writes && owner_.loopBody() == nullptr &&
                                                 context.shiftsArrays &&
                                                 context.outermostLoop != nullptr)
    return std::nullopt;
  double elements = 1;
  const SortedSubscripts sorted(place, body_);
  for (const Subscript &subscript : sorted.secrets)
    elements *= reach(subscript);
  const Object &object = *place.object;
  cell += place.firstCell;
  const bool isInLoop = owner_.loopBody() != nullptr;
  const bool isAssigned = isInLoop && (writes || mayChange(object));
  const bool isLong = owner_.context().rolling == frontend::Rolling::Always ? elements > 4
                      : isAssigned ? elements > 2 << kAssignedBlockBits
                                   : elements > 2 << kReadBlockBits &&
                                         elements * object.type->cellType(cell).bits >=
                                             (isInLoop ? kLongBitsInLoop : kLongBits);
  if (!isLong)
    return std::nullopt;
  // The samples lie on the diagonal, since a table's border is often constant.
  const auto isConstant = [&](int64_t halves) {
    int64_t sample = cell;
    for (const Subscript &subscript : sorted.secrets)
      sample += (reach(subscript) - 1) * halves / 2 * subscript.array->element().cells;
    return Integers::known(cellOf(object, sample)) != nullptr;
  };
  if (!isAssigned && !writes && elements < kLongConstants && isConstant(0) && isConstant(1) &&
      isConstant(2))
    return std::nullopt;
  return first - place.subscripts.begin();
}

Value *Memory::loadInBlocks(const Place &place, int64_t cell, size_t subscript) {
  const Blocks blocks(owner_, place, subscript,
                      mayChange(*place.object) ? kAssignedBlockBits : kReadBlockBits);
  const Type &type = place.type->cellType(cell);
  const Place result = create(&type);
  loopOver(owner_, blocks.last(), place.subscripts[subscript].array, result.object,
           [&](Lowerer &inside, Value *block, const std::shared_ptr<Object> &sum) {
             Integers &integers = inside.integers();
             std::vector<Value *> values;
             for (const Place &element : blocks.elements(inside, block, place.object))
               values.push_back(inside.memory().load(element, cell));
             Value *chosen = multiplex(integers, blocks.low(inside), std::move(values));
             Value *term =
                 integers.select(blocks.isIn(inside, block), chosen, integers.constant(0));
             const Place found{sum, &type};
             Value *both = integers.apply(Op::BitXor, inside.memory().load(found), term);
             inside.memory().store(found, 0, integers.wrap(both, type.bits, type.isSigned));
           });
  return load(result);
}

void Memory::storeInBlocks(const Place &place, int64_t cell, size_t subscript, Value *enabled,
                           const Update &update) {
  const Blocks blocks(owner_, place, subscript, kAssignedBlockBits);
  loopOver(owner_, blocks.last(), place.subscripts[subscript].array, place.object,
           [&](Lowerer &inside, Value *block, const std::shared_ptr<Object> &object) {
             Integers &integers = inside.integers();
             const std::vector<Place> elements = blocks.elements(inside, block, object);
             Value *isIn = blocks.isIn(inside, block);
             const std::vector<Value *> cases =
                 decode(integers, blocks.low(inside), elements.size(),
                        integers.both(isIn, inside.import(enabled, body_)));
             const Update there{inside.import(update.value, body_), update.op, update.where};
             for (size_t i = 0; i < cases.size(); ++i)
               inside.memory().update(elements[i], cell, cases[i], there);
           });
}

} // namespace wavegate::lowering
