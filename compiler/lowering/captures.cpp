#include "compiler/lowering/memory.h"

namespace wavegate::lowering {

Value *Captures::scalar(Value *value, Body &slot) {
  if (Integers::known(value) != nullptr)
    return value;
  if (outside_.publics.isPublic(value))
    return slot.copyPublic(value);
  const std::vector<plan::Bounds> shape =
      enclosing_ == nullptr ? std::vector<plan::Bounds>() : outside_.unit.grids[grid_].domain;
  const auto [entry, isNew] = scalars_.try_emplace(value);
  if (isNew) {
    entry->second = addStore(Integers::widthOf(value), true, shape);
    outside_.write(entry->second, value, {});
  }
  return slot.read(entry->second, slot.indices(shape.size()));
}

size_t Captures::array(const Object &object, const Leaf &leaf, llvm::ArrayRef<Value *> cells) {
  std::vector<plan::Bounds> shape;
  for (const Type *enclosing : leaf.arrays)
    shape.push_back({0, enclosing->capacity - 1});
  const size_t store = addStore(leaf.scalar->bits, leaf.scalar->isSigned, std::move(shape));
  for (size_t i = 0; i < cells.size(); ++i)
    outside_.write(store, cells[i], leaf.indicesOf(i));
  return arrays_[{&object, leaf.number}] = store;
}

std::optional<size_t> Captures::knownArray(const Object &object, const Leaf &leaf) const {
  const auto found = arrays_.find({&object, leaf.number});
  return found == arrays_.end() ? std::nullopt : std::optional(found->second);
}

size_t Captures::addStore(uint32_t bits, bool isSigned, std::vector<plan::Bounds> shape) {
  grid::Unit &unit = outside_.unit;
  const bool inSlot = enclosing_ != nullptr;
  const std::string name = fmt::format("{}.captured.{}", unit.grids[grid_].name,
                                       ++(inSlot ? enclosing_ : this)->stores_);
  const size_t store = unit.addStore(inSlot ? grid::Store::Kind::Wire : grid::Store::Kind::Capture,
                                     {name, bits, std::move(shape), inSlot}, isSigned);
  unit.stores[store].grid = grid_;
  return store;
}

} // namespace wavegate::lowering
