// Reads at public subscripts, which take no gates: from an input, a store or a table.
#include "compiler/lowering/loop_nest.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;

/// In a long array, up to this many assigned cells are each a patch of their own.
constexpr size_t kMaxLoneCells = 16;
constexpr int64_t kLeastPatchedCells = 65;

int64_t volumeOf(std::span<const plan::Interval> box) {
  int64_t volume = 1;
  for (const plan::Interval &indices : box)
    volume *= indices.count();
  return volume;
}

std::vector<plan::Interval> wholeBox(const Leaf &leaf) {
  std::vector<plan::Interval> box;
  for (const Type *array : leaf.arrays)
    box.push_back({0, array->capacity - 1});
  return box;
}

std::shared_ptr<const CapturedArray> capture(Context &context, const Leaf &leaf,
                                             std::span<const plan::Interval> box,
                                             llvm::function_ref<Value *(int64_t cell)> valueOf) {
  if (volumeOf(box) > kMaxUnrolled)
    throw TooLong();
  CapturedArray array{leaf.scalar, {}, std::vector<Value *>(volumeOf(box))};
  for (const plan::Interval &indices : box)
    array.extents.push_back(indices.count());
  for (size_t i = 0; i < array.cells.size(); ++i) {
    llvm::SmallVector<int64_t, 4> indices = indicesIn(array.extents, i);
    for (size_t k = 0; k < box.size(); ++k)
      indices[k] += box[k].low;
    array.cells[i] = valueOf(leaf.cellAt(indices));
    if (Integers::known(array.cells[i]) == nullptr)
      array.parties |= partiesOfEntry(context, array.cells[i]);
  }
  return std::make_shared<CapturedArray>(std::move(array));
}

std::optional<plan::Table> tabulate(const CapturedArray &array) {
  plan::Table entries;
  for (const Value *cell : array.cells) {
    const llvm::APInt *number = Integers::known(cell);
    if (number == nullptr || !number->isSignedIntN(64))
      return std::nullopt;
    entries.push_back(number->getSExtValue());
  }
  return entries;
}

} // namespace

/// Null if it would take gates.
Value *Memory::loadDirectly(const Object &object, int64_t cell, Subscripts subscripts,
                            unsigned arraysAbove) {
  if (object.cells.empty() && !object.isCarried)
    return loadUnassigned(object, cell, subscripts, arraysAbove);
  const Leaf leaf(*object.type, cell);
  const bool isOfEntry = object.home == body_.unit.entry;
  if (!isOfEntry && owner_.loopBody() == nullptr)
    return nullptr;
  if (!isOfEntry && !object.leaves.contains(leaf.number))
    owner_.loopBody()->nest.needElements(object, leaf);
  const Position position = positionOf(leaf, subscripts, arraysAbove);
  const std::vector<Box> patches = patchesOf(object, leaf);
  if (captures_ == nullptr && patches.size() == 1 && volumeOf(patches[0]) > 1)
    return nullptr;
  const std::function<Value *(size_t)> loadFrom = [&](size_t patch) -> Value * {
    if (patch == patches.size())
      return loadUnassigned(object, cell, subscripts, arraysAbove);
    const Box &box = patches[patch];
    if (captures_ != nullptr && box == wholeBox(leaf) && volumeOf(box) > 1)
      return loadPatch(object, leaf, box, position);
    Value *isInside = integers_.constant(-1);
    for (size_t i = 0; i < box.size(); ++i)
      isInside = integers_.both(isInside,
                                integers_.isBelow(integers_.apply(Op::Subtract, position[i],
                                                                  integers_.constant(box[i].low)),
                                                  integers_.constant(box[i].count())));
    return owner_.chooseFreely(
        isInside, [&] { return loadPatch(object, leaf, box, position); },
        [&] { return loadFrom(patch + 1); });
  };
  return loadFrom(0);
}

Value *Memory::loadUnassigned(const Object &object, int64_t cell, Subscripts subscripts,
                              unsigned arraysAbove) {
  if (!object.leaves.empty()) {
    const Leaf leaf(*object.type, cell);
    if (const auto found = object.leaves.find(leaf.number); found != object.leaves.end())
      return found->second->load(owner_, positionOf(leaf, subscripts, arraysAbove));
  }
  const Backing &backing = object.backing;
  cell += backing.firstCell;
  arraysAbove += backing.arraysAbove;
  switch (backing.kind) {
  case Backing::Kind::Zero:
    return integers_.constant(0);
  case Backing::Kind::Outer:
    return loadDirectly(*backing.outer, cell, subscripts, arraysAbove);
  case Backing::Kind::Input: {
    const Leaf leaf(*owner_.context().input, cell);
    return body_.read(leaf.number, positionOf(leaf, subscripts, arraysAbove));
  }
  case Backing::Kind::Carried: {
    const Object &carried = *backing.carry->inside.object;
    backing.carry->body.nest.needElements(carried, Leaf(*carried.type, cell));
  }
  case Backing::Kind::Table:
    break;
  }
  const frontend::Table &table = *backing.table;
  const Leaf leaf(*table.type, cell);
  auto &array =
      (captures_ == nullptr ? entryArrays_
                            : captures_->from(body_.unit.entry).arrays)[{&table, leaf.number}];
  if (!array)
    array = capture(owner_.context(), leaf, wholeBox(leaf),
                    [&](int64_t each) { return integers_.constant(table.cells[each]); });
  return loadCaptured(array, positionOf(leaf, subscripts, arraysAbove));
}

/// Boxes that hold all of a leaf's assigned cells, so that the rest need not be visited.
const std::vector<Memory::Box> &Memory::patchesOf(const Object &object, const Leaf &leaf) {
  // Only the entry function's own variables change between two reads.
  if (object.home == body_.function)
    patches_.erase({&object, leaf.number});
  const auto [known, isNew] = patches_.try_emplace({&object, leaf.number});
  std::vector<Box> &patches = known->second;
  if (!isNew)
    return patches;
  Box hull(leaf.arrays.size());
  const std::vector<int64_t> cells = leaf.assignedCells(object);
  for (const int64_t cell : cells) {
    Box &lone = patches.emplace_back();
    for (const int64_t index : Leaf(*object.type, cell).position) {
      hull[lone.size()] = hull[lone.size()].hull({index, index});
      lone.push_back({index, index});
    }
  }
  const bool isShort = leaf.cellCount() < kLeastPatchedCells;
  if (cells.size() > (isShort ? 0 : kMaxLoneCells))
    patches = {isShort || 2 * volumeOf(hull) > leaf.cellCount() ? wholeBox(leaf) : hull};
  return patches;
}

Value *Memory::loadPatch(const Object &object, const Leaf &leaf, const Box &box,
                         Position position) {
  llvm::SmallVector<int64_t, 4> corner;
  for (const plan::Interval &indices : box)
    corner.push_back(indices.low);
  if (volumeOf(box) == 1)
    return cellOf(object, leaf.cellAt(corner));
  auto &array = captures_->from(object.home).arrays[{&object, leaf.number}];
  if (!array)
    array = capture(owner_.context(), leaf, box, [&](int64_t cell) {
      return owner_.context().entry->memory().cellOf(object, cell);
    });
  for (size_t i = 0; i < box.size(); ++i)
    if (corner[i] != 0)
      position[i] = integers_.apply(Op::Subtract, position[i], integers_.constant(corner[i]));
  return loadCaptured(array, position);
}

Value *Memory::loadCaptured(const std::shared_ptr<const CapturedArray> &array,
                            llvm::ArrayRef<Value *> position) {
  const auto [table, isNew] = tables_.try_emplace(array);
  if (std::optional<plan::Table> entries = isNew ? tabulate(*array) : std::nullopt)
    table->second = body_.unit.addTable(std::move(*entries), "table");
  if (!table->second)
    return captures_ == nullptr ? nullptr
                                : captures_->from(body_.unit.entry).element(array, position, body_);
  // With the inner indices in range, an entry outside the table reads as zero by itself.
  Value *entry = position[0];
  Value *inRange = integers_.constant(-1);
  for (size_t i = 1; i < position.size(); ++i) {
    Value *length = integers_.constant(array->extents[i]);
    entry = integers_.apply(Op::Add, integers_.apply(Op::Multiply, entry, length), position[i]);
    inRange = integers_.both(inRange, integers_.isBelow(position[i], length));
  }
  Value *argument = integers_.position(integers_.select(inRange, entry, integers_.constant(-1)));
  if (!body_.publics.isPublic(argument))
    return nullptr;
  return integers_.builder().CreateCall(body_.unit.tables[*table->second].lookup, argument);
}

} // namespace wavegate::lowering
