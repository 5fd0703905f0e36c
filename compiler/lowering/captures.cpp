#include "compiler/lowering/memory.h"

namespace wavegate::lowering {

Value *Captures::scalar(Value *value, const Type &type, Body &slot) {
  if (Integers::known(value) != nullptr)
    return value;
  if (outside_.publics.isPublic(value))
    return slot.copyPublic(value);
  const auto [entry, isNew] = scalars_.try_emplace(value);
  if (isNew) {
    entry->second = addStore(type, {});
    outside_.write(entry->second, value, {});
  }
  return slot.read(entry->second, {});
}

size_t Captures::array(const Object &object, const Leaf &leaf, llvm::ArrayRef<Value *> cells) {
  std::vector<plan::Bounds> shape;
  for (const Type *enclosing : leaf.arrays)
    shape.push_back({0, enclosing->capacity - 1});
  const size_t store = addStore(*leaf.scalar, std::move(shape));
  for (size_t i = 0; i < cells.size(); ++i)
    outside_.write(store, cells[i], leaf.indicesOf(i));
  return arrays_[{&object, leaf.number}] = store;
}

std::optional<size_t> Captures::knownArray(const Object &object, const Leaf &leaf) const {
  const auto found = arrays_.find({&object, leaf.number});
  return found == arrays_.end() ? std::nullopt : std::optional(found->second);
}

size_t Captures::addStore(const Type &type, std::vector<plan::Bounds> shape) {
  const std::string name = fmt::format("{}.captured.{}", gridName_, ++stores_);
  return outside_.unit.addStore(grid::Store::Kind::Capture,
                                {name, static_cast<uint32_t>(type.bits), std::move(shape)},
                                type.isSigned);
}

} // namespace wavegate::lowering
