#include "compiler/lowering/memory.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;

/// The elements that an index of this width can name.
int64_t reach(const Subscript &subscript) {
  const unsigned bits = std::min(Integers::widthOf(subscript.index) - 1, 62U);
  return std::min(subscript.array->capacity, int64_t{1} << bits);
}

/// A leaf's cells as a table, unless `entry` gives null or a number too wide for one of them.
std::optional<plan::Table> tabulate(const Leaf &leaf,
                                    llvm::function_ref<const llvm::APInt *(int64_t)> entry) {
  plan::Table entries;
  for (int64_t i = 0; i < leaf.cellCount(); ++i) {
    const llvm::APInt *number = entry(i);
    if (number == nullptr || !number->isSignedIntN(64))
      return std::nullopt;
    entries.push_back(number->getSExtValue());
  }
  return entries;
}

} // namespace

Place Memory::create(const Type *type, Backing backing) const {
  return {std::make_shared<Object>(Object{type, backing, llvm::DenseMap<int64_t, Value *>(),
                                          body_.function, journals_.size()}),
          type};
}

Place Memory::view(const Place &variable) const {
  if (variable.object->home == body_.function)
    return variable;
  return create(variable.type, {.kind = Backing::Kind::Outer,
                                .outer = variable.object.get(),
                                .firstCell = variable.firstCell,
                                .arraysAbove = variable.arraysAbove});
}

Place Memory::field(Place place, size_t number) {
  place.firstCell += place.type->cellOffset(number);
  place.type = place.type->parts[number];
  return place;
}

Place Memory::element(Place place, Value *index) {
  const Type *array = std::exchange(place.type, &place.type->element());
  if (const llvm::APInt *number = Integers::known(index)) {
    if (number->isNegative() || number->getLimitedValue() >= static_cast<uint64_t>(array->capacity))
      place.outOfRange = true;
    else
      place.firstCell += number->getSExtValue() * place.type->cells;
  } else {
    place.subscripts.push_back({index, array, place.arraysAbove});
    place.outOfRange |= array->capacity == 0;
  }
  ++place.arraysAbove;
  if (!array->length.isConstant())
    place.symbolic.push_back({index, array, 0});
  return place;
}

Value *Memory::cellOf(const Object &object, int64_t cell) {
  Value *value = object.cells.lookup(cell);
  if (value == nullptr)
    return backingCell(object.backing, cell);
  return object.home == body_.function ? value : captures_->from(object.home).scalar(value, body_);
}

Value *Memory::backingCell(const Backing &backing, int64_t cell) {
  cell += backing.firstCell;
  switch (backing.kind) {
  case Backing::Kind::Zero:
    return integers_.constant(0);
  case Backing::Kind::Table:
    return integers_.constant(backing.table->cells[cell]);
  case Backing::Kind::Outer:
    return cellOf(*backing.outer, cell);
  case Backing::Kind::Input:
    break;
  }
  Value *&read = inputCells_[cell];
  if (read == nullptr) {
    const Leaf leaf(*input_, cell);
    read = body_.read(leaf.number, positionOf(leaf));
  }
  return read;
}

llvm::SmallVector<Value *, 4> Memory::positionOf(const Leaf &leaf) {
  llvm::SmallVector<Value *, 4> position;
  for (const int64_t index : leaf.position)
    position.push_back(integers_.constant(index));
  return position;
}

Value *Memory::load(const Place &place, int64_t cell) {
  cell += place.firstCell;
  if (place.outOfRange)
    return integers_.constant(0);
  if (place.subscripts.empty())
    return cellOf(*place.object, cell);
  llvm::SmallVector<Subscript, 2> publics;
  llvm::SmallVector<Subscript, 2> secrets;
  for (const Subscript &subscript : place.subscripts)
    (body_.publics.isPublic(subscript.index) ? publics : secrets).push_back(subscript);
  Value *direct = publics.empty() ? nullptr : loadDirectly(*place.object, cell, publics, 0);
  if (direct != nullptr && secrets.empty())
    return direct;
  if (direct == nullptr) {
    publics.clear();
    secrets = place.subscripts;
  }
  Value *chosen = loadByChoice(*place.object, cell, secrets, publics);
  return integers_.select(isInRange(secrets), chosen, integers_.constant(0));
}

/// Reads at public subscripts with no gates, from a store or a table. Null if there is neither.
Value *Memory::loadDirectly(const Object &object, int64_t cell, Subscripts subscripts,
                            unsigned arraysAbove) {
  const auto positionIn = [&](const Leaf &leaf) {
    llvm::SmallVector<Value *, 4> position = positionOf(leaf);
    for (const Subscript &subscript : subscripts)
      position[arraysAbove + subscript.arraysAbove] = subscript.index;
    return position;
  };
  if (!object.cells.empty()) {
    const Leaf leaf(*object.type, cell);
    const bool isOutside = object.home != body_.function && object.home == body_.unit.entry;
    return isOutside ? loadFromOutside(object, leaf, positionIn(leaf)) : nullptr;
  }
  const Backing &backing = object.backing;
  cell += backing.firstCell;
  arraysAbove += backing.arraysAbove;
  if (backing.kind == Backing::Kind::Zero)
    return integers_.constant(0);
  if (backing.kind == Backing::Kind::Outer)
    return loadDirectly(*backing.outer, cell, subscripts, arraysAbove);
  if (backing.kind == Backing::Kind::Input) {
    const Leaf leaf(*input_, cell);
    return body_.read(leaf.number, positionIn(leaf));
  }
  const frontend::Table &table = *backing.table;
  const Leaf leaf(*table.type, cell);
  const std::pair<const void *, size_t> key(&table, leaf.number);
  if (!tables_.contains(key)) {
    std::optional<plan::Table> entries =
        tabulate(leaf, [&](int64_t i) { return &table.cells[leaf.cellAt(leaf.indicesOf(i))]; });
    if (!entries)
      return nullptr;
    tables_[key] = body_.unit.addTable(std::move(*entries), "table." + table.name);
  }
  return lookUp(leaf, positionIn(leaf), tables_[key]);
}

Value *Memory::loadFromOutside(const Object &object, const Leaf &leaf,
                               llvm::ArrayRef<Value *> position) {
  const std::pair<const void *, size_t> key(&object, leaf.number);
  Captures &captures = captures_->from(object.home);
  if (const std::optional<size_t> store = captures.knownArray(object, leaf))
    return body_.read(*store, position);
  if (!tables_.contains(key)) {
    if (leaf.cellCount() > kMaxUnrolled)
      throw TooLong();
    Memory outside(captures.outside(), input_, nullptr);
    std::vector<Value *> cells(leaf.cellCount());
    for (size_t i = 0; i < cells.size(); ++i)
      cells[i] = outside.cellOf(object, leaf.cellAt(leaf.indicesOf(i)));
    std::optional<plan::Table> entries =
        tabulate(leaf, [&](int64_t i) { return Integers::known(cells[i]); });
    if (!entries)
      return body_.read(captures.array(object, leaf, cells), position);
    tables_[key] = body_.unit.addTable(std::move(*entries), "table");
  }
  return lookUp(leaf, position, tables_[key]);
}

Value *Memory::lookUp(const Leaf &leaf, llvm::ArrayRef<Value *> position, size_t table) {
  // With the inner indices in range, an entry outside the table reads as zero by itself.
  Value *entry = position[0];
  Value *inRange = integers_.constant(-1);
  for (size_t i = 1; i < position.size(); ++i) {
    Value *length = integers_.constant(leaf.arrays[i]->capacity);
    entry = integers_.apply(Op::Add, integers_.apply(Op::Multiply, entry, length), position[i]);
    inRange = integers_.both(inRange, integers_.isBelow(position[i], length));
  }
  Value *argument = integers_.position(integers_.select(inRange, entry, integers_.constant(-1)));
  if (!body_.publics.isPublic(argument))
    return nullptr;
  return integers_.builder().CreateCall(body_.unit.tables[table].lookup, argument);
}

/// A tree of choices on each subscript's bits. Out of range it gives any element.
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
  if (Value *shifted = shifts_.read(subscript.index, reach(subscript), element))
    return shifted;
  std::vector<Value *> values(reach(subscript));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = element(i);
  for (size_t gap = 1, level = 0; gap < values.size(); gap *= 2, ++level) {
    Value *bit = integers_.bit(subscript.index, level);
    for (size_t i = 0; i + gap < values.size(); i += 2 * gap)
      values[i] = integers_.select(bit, values[i + gap], values[i]);
  }
  return values[0];
}

Value *Memory::isInRange(Subscripts subscripts) {
  Value *inRange = integers_.constant(-1);
  for (const Subscript &subscript : subscripts)
    inRange = integers_.both(
        inRange, integers_.isBelow(subscript.index, integers_.constant(subscript.array->capacity)));
  return inRange;
}

void Memory::store(const Place &place, int64_t cell, Value *value) {
  if (place.outOfRange)
    return;
  // Cells past an array's run-time length stay zero, so reads need no such check.
  Value *enabled = isInRange(place.subscripts);
  for (const Subscript &subscript : place.symbolic)
    enabled = integers_.both(
        enabled, integers_.less(subscript.index, body_.valueOf(subscript.array->length)));
  storeByChoice(place, place.firstCell + cell, place.subscripts, enabled, value);
}

void Memory::storeByChoice(const Place &place, int64_t cell, Subscripts subscripts, Value *enabled,
                           Value *value) {
  if (subscripts.empty()) {
    if (enabled != integers_.builder().getTrue())
      value = integers_.select(enabled, value, cellOf(*place.object, cell));
    setCell(place.object, cell, value);
    return;
  }
  const Subscript &subscript = subscripts.front();
  if (reach(subscript) * subscript.array->element().cells > kMaxUnrolled)
    throw TooLong();
  // A decoder: each bit of the index splits the cases so far in two, for one AND each.
  std::vector<Value *> cases(reach(subscript));
  cases[0] = enabled;
  for (unsigned level = llvm::Log2_64_Ceil(cases.size()); level-- > 0;) {
    Value *bit = integers_.bit(subscript.index, level);
    const size_t gap = size_t{1} << level;
    for (size_t i = 0; i + gap < cases.size(); i += 2 * gap) {
      cases[i + gap] = integers_.both(cases[i], bit);
      cases[i] = integers_.apply(Op::BitXor, cases[i], cases[i + gap]);
    }
  }
  for (size_t i = 0; i < cases.size(); ++i)
    storeByChoice(place, cell + i * subscript.array->element().cells, subscripts.drop_front(),
                  cases[i], value);
}

void Memory::copy(const Place &target, const Place &source) {
  Object &object = *target.object;
  const Object &from = *source.object;
  const bool replacesAll = target.type == object.type && object.branchDepth >= journals_.size();
  if (replacesAll && source.subscripts.empty() && !source.outOfRange &&
      std::cmp_less(from.cells.size(), source.type->cells)) {
    llvm::DenseMap<int64_t, Value *> cells;
    for (const auto &[cell, value] : from.cells)
      if (cell >= source.firstCell && cell - source.firstCell < source.type->cells)
        cells[cell - source.firstCell] = value;
    object.backing = from.backing;
    object.backing.firstCell += source.firstCell;
    object.backing.arraysAbove += source.arraysAbove;
    object.cells = std::move(cells);
    return;
  }
  if (source.type->cells > kMaxUnrolled)
    throw TooLong();
  std::vector<Value *> values(source.type->cells);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = load(source, i);
  for (size_t i = 0; i < values.size(); ++i)
    store(target, i, values[i]);
}

void Memory::setCell(const std::shared_ptr<Object> &object, int64_t cell, Value *value) {
  Value *&held = object->cells[cell];
  if (object->branchDepth < journals_.size())
    journals_.back().insert({{object.get(), cell}, {object, held}});
  held = value;
}

/// Runs `code`, and then undoes and returns what it did to the variables that were there before.
Memory::Journal Memory::record(llvm::function_ref<void()> code) {
  journals_.emplace_back();
  code();
  Journal journal = std::move(journals_.back());
  journals_.pop_back();
  for (auto &[key, change] : journal) {
    change.after = std::exchange(change.object->cells[key.second], change.before);
    if (change.before == nullptr)
      change.object->cells.erase(key.second);
  }
  return journal;
}

void Memory::branch(Value *condition, llvm::function_ref<void()> ifTrue,
                    llvm::function_ref<void()> ifFalse) {
  const Journal whenTrue = record(ifTrue);
  const Journal whenFalse = record(ifFalse);
  const auto mergeCell = [&](const Journal::value_type &entry) {
    const auto &[object, cell] = entry.first;
    const auto valueAfter = [&](const Journal &journal) {
      const auto *found = journal.find(entry.first);
      return found != journal.end() ? found->second.after
                                    : cellOf(*entry.first.first, entry.first.second);
    };
    Value *first = valueAfter(whenTrue);
    Value *second = valueAfter(whenFalse);
    setCell(entry.second.object, cell,
            integers_.merge(condition, first, second, cellOf(*object, cell),
                            object->type->cellType(cell)));
  };
  for (const auto &entry : whenTrue)
    mergeCell(entry);
  for (const auto &entry : whenFalse)
    if (!whenTrue.contains(entry.first))
      mergeCell(entry);
}

} // namespace wavegate::lowering
