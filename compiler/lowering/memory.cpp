#include "compiler/lowering/long_arrays.h"
#include "compiler/lowering/loop_nest.h"

namespace wavegate::lowering {

bool mayChange(const Object &object) {
  return llvm::any_of(object.leaves, [](const auto &leaf) { return leaf.second->assigned(); }) ||
         (object.backing.kind == Backing::Kind::Outer && mayChange(*object.backing.outer));
}

NestArray *assignedElements(const Object &object, int64_t cell) {
  const auto found = object.leaves.empty() ? object.leaves.end()
                                           : object.leaves.find(Leaf(*object.type, cell).number);
  return found == object.leaves.end() ? nullptr : found->second->assigned();
}

Place Memory::create(const Type *type, Backing backing) const {
  return {
      std::make_shared<Object>(Object{type, std::move(backing), llvm::DenseMap<int64_t, Value *>(),
                                      body_.function, journals_.size()}),
      type};
}

Place Memory::declare(const Type *type, const frontend::Variable *variable) const {
  Place place = create(type);
  place.object->variable = variable;
  if (LoopBody *loop = owner_.loopBody(); loop != nullptr && !type->isScalar())
    loop->nest.addArrays(*loop, *place.object, nullptr);
  return place;
}

Place Memory::view(const Place &variable) const {
  if (variable.object->home == body_.function)
    return variable;
  if (variable.subscripts.empty())
    return create(variable.type, {.kind = Backing::Kind::Outer,
                                  .outer = variable.object.get(),
                                  .firstCell = variable.firstCell,
                                  .arraysAbove = variable.arraysAbove});
  // An argument that is a row of an array, at public indices.
  Place row = variable;
  for (Subscript &subscript : row.subscripts)
    subscript.index = body_.copyPublic(subscript.index);
  return row;
}

Place Memory::field(Place place, size_t number) {
  place.firstCell += place.type->cellOffset(number);
  place.type = place.type->parts[number];
  return place;
}

Place Memory::element(Place place, Value *index) const {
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

Place Memory::element(std::shared_ptr<Object> object, const Leaf &leaf,
                      llvm::ArrayRef<Value *> position) const {
  Place place{std::move(object), leaf.scalar, leaf.firstCell};
  for (size_t i = 0; i < position.size(); ++i) {
    place.type = leaf.arrays[i];
    place = element(std::move(place), position[i]);
  }
  place.type = leaf.scalar;
  return place;
}

Value *Memory::cellOf(const Object &object, int64_t cell) {
  if (Value *value = object.cells.lookup(cell))
    return object.home == body_.function ? value
                                         : captures_->from(object.home).scalar(value, body_);
  if (!object.leaves.empty()) {
    const Leaf leaf(*object.type, cell);
    if (const auto found = object.leaves.find(leaf.number); found != object.leaves.end())
      return found->second->load(owner_, positionOf(leaf));
  }
  return backingCell(object.backing, cell);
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
  case Backing::Kind::Carried:
    return owner_.import(backing.carry->cell(cell), backing.carry->body);
  case Backing::Kind::Input:
    break;
  }
  Value *&read = inputCells_[cell];
  if (read == nullptr) {
    const Leaf leaf(*owner_.context().input, cell);
    read = body_.read(leaf.number, positionOf(leaf));
  }
  return read;
}

Memory::Position Memory::positionOf(const Leaf &leaf, Subscripts subscripts, unsigned arraysAbove) {
  Position position;
  for (const int64_t index : leaf.position)
    position.push_back(integers_.constant(index));
  for (const Subscript &subscript : subscripts)
    position[arraysAbove + subscript.arraysAbove] = subscript.index;
  return position;
}

/// With no work for each cell, if the target is a whole object that no branch needs back.
bool Memory::copyWhole(const Place &target, const Place &source) {
  Object &object = *target.object;
  const Object &from = *source.object;
  if (target.type != object.type || object.branchDepth < journals_.size() || object.isCarried ||
      !source.subscripts.empty() || source.outOfRange || from.home != body_.function ||
      std::cmp_greater_equal(from.cells.size(), source.type->cells) || mayChange(object) ||
      mayChange(from))
    return false;
  llvm::DenseMap<int64_t, Value *> cells;
  for (const auto &[cell, value] : from.cells)
    if (cell >= source.firstCell && cell - source.firstCell < source.type->cells)
      cells[cell - source.firstCell] = value;
  Backing backing = from.backing;
  auto leaves = from.leaves;
  if (!leaves.empty() && source.type != from.type) {
    auto frozen = std::make_shared<Object>(Object{
        from.type, backing, llvm::DenseMap<int64_t, Value *>(), from.home, 0, nullptr, leaves});
    backing = {.kind = Backing::Kind::Outer, .outer = frozen.get(), .frozen = frozen};
    leaves.clear();
  }
  backing.firstCell += source.firstCell;
  backing.arraysAbove += source.arraysAbove;
  object.backing = std::move(backing);
  object.leaves = std::move(leaves);
  object.cells = std::move(cells);
  return true;
}

void Memory::copy(const Place &target, const Place &source) {
  if (copyWhole(target, source) || copyInLoop(owner_, target, source))
    return;
  if (source.type->cells > kMaxUnrolled)
    throw TooLong();
  std::vector<Value *> values(source.type->cells);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = load(source, i);
  for (size_t i = 0; i < values.size(); ++i)
    store(target, i, values[i]);
}

/// A null value leaves the cell unassigned.
void Memory::setCell(const std::shared_ptr<Object> &object, int64_t cell, Value *value) {
  Value *&held = object->cells[cell];
  if (object->branchDepth < journals_.size())
    journals_.back().cells.insert({{object.get(), cell}, {object, held, nullptr}});
  held = value;
  if (value == nullptr)
    object->cells.erase(cell);
}

void Memory::replace(const std::shared_ptr<Object> &object, const Leaf &leaf,
                     std::shared_ptr<Elements> elements) {
  for (const int64_t cell : leaf.assignedCells(*object))
    setCell(object, cell, nullptr);
  std::shared_ptr<Elements> &held = object->leaves[leaf.number];
  if (object->branchDepth < journals_.size())
    journals_.back().leaves.insert({{object.get(), leaf.firstCell}, {object, held, nullptr}});
  held = std::move(elements);
}

/// Runs `code`, and then undoes and returns what it did to the variables that were there before.
Memory::Journal Memory::record(llvm::function_ref<void()> code) {
  journals_.emplace_back();
  code();
  Journal journal = std::move(journals_.back());
  journals_.pop_back();
  const auto undo = [](auto &contents, auto key, auto &change) {
    change.after = std::exchange(contents[key], change.before);
    if (change.before == nullptr)
      contents.erase(key);
  };
  for (auto &[key, change] : journal.cells)
    undo(change.object->cells, key.second, change);
  for (auto &[key, change] : journal.leaves)
    undo(change.object->leaves, Leaf(*change.object->type, key.second).number, change);
  return journal;
}

void Memory::mergeLeaf(Value *condition, const std::shared_ptr<Object> &object, const Leaf &leaf,
                       std::array<const Journal *, 2> sides) {
  const auto after = [&](const Journal &journal) {
    auto state = std::make_shared<Object>(*object);
    for (const auto &[key, change] : journal.cells) {
      if (key.first == object.get() && change.after != nullptr)
        state->cells[key.second] = change.after;
      else if (key.first == object.get())
        state->cells.erase(key.second);
    }
    if (const auto *change = journal.leaves.find({object.get(), leaf.firstCell});
        change != journal.leaves.end())
      state->leaves[leaf.number] = change->second.after;
    return state;
  };
  replace(object, leaf,
          chooseElements(owner_, condition, leaf, after(*sides[0]), after(*sides[1])));
}

void Memory::branch(Value *condition, llvm::function_ref<void()> ifTrue,
                    llvm::function_ref<void()> ifFalse) {
  const Journal whenTrue = record(ifTrue);
  const Journal whenFalse = record(ifFalse);
  const auto isReplaced = [&](const Object &object, int64_t cell) {
    if (whenTrue.leaves.empty() && whenFalse.leaves.empty())
      return false;
    const std::pair key(&object, Leaf(*object.type, cell).firstCell);
    return whenTrue.leaves.contains(key) || whenFalse.leaves.contains(key);
  };
  const auto mergeCell = [&](const decltype(Journal::cells)::value_type &entry) {
    const Object &object = *entry.first.first;
    const int64_t cell = entry.first.second;
    if (isReplaced(object, cell))
      return;
    Value *before = cellOf(object, cell);
    const auto valueAfter = [&](const Journal &journal) -> Value * {
      return journal.cells.contains(entry.first) ? journal.cells.find(entry.first)->second.after
                                                 : before;
    };
    setCell(entry.second.object, cell,
            owner_.merge(condition, valueAfter(whenTrue), valueAfter(whenFalse), before,
                         object.type->cellType(cell)));
  };
  for (const auto &entry : whenTrue.cells)
    mergeCell(entry);
  for (const auto &entry : whenFalse.cells)
    if (!whenTrue.cells.contains(entry.first))
      mergeCell(entry);
  for (const Journal *side : {&whenTrue, &whenFalse})
    for (const auto &[key, change] : side->leaves)
      if (side == &whenTrue || !whenTrue.leaves.contains(key))
        mergeLeaf(condition, change.object, Leaf(*key.first->type, key.second),
                  {&whenTrue, &whenFalse});
}

} // namespace wavegate::lowering
