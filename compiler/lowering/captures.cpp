#include "compiler/lowering/captures.h"

namespace wavegate::lowering {

llvm::SmallVector<int64_t, 4> indicesIn(std::span<const int64_t> extents, int64_t number) {
  llvm::SmallVector<int64_t, 4> indices(extents.size());
  for (size_t i = extents.size(); i-- > 0; number /= extents[i])
    indices[i] = number % extents[i];
  return indices;
}

Value *Captures::scalar(Value *value, Body &slot) {
  if (Integers::known(value) != nullptr)
    return value;
  return outside_.publics.isPublic(value) ? slot.copyPublic(value) : secret(value, slot);
}

Value *Captures::secret(Value *value, Body &slot) {
  const std::vector<plan::Bounds> shape =
      enclosing_ == nullptr ? std::vector<plan::Bounds>() : outside_.unit.grids[grid_].domain;
  const auto [entry, isNew] = scalars_.try_emplace(value);
  if (isNew) {
    entry->second = addStore(Integers::widthOf(value), true, shape);
    outside_.write(entry->second, value, {});
  }
  return slot.read(entry->second, slot.indices(shape.size()));
}

Value *Captures::element(const std::shared_ptr<const CapturedArray> &array,
                         llvm::ArrayRef<Value *> position, Body &slot) {
  const auto [entry, isNew] = arrayStores_.try_emplace(array);
  if (isNew) {
    std::vector<plan::Bounds> shape;
    shape.reserve(array->extents.size());
    for (const int64_t extent : array->extents)
      shape.push_back({0, extent - 1});
    entry->second = addStore(array->scalar->bits, array->scalar->isSigned, std::move(shape));
    for (size_t i = 0; i < array->cells.size(); ++i)
      outside_.write(entry->second, array->cells[i], indicesIn(array->extents, i));
  }
  return slot.read(entry->second, position);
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
