#include "compiler/lowering/outputs.h"

#include "compiler/lowering/grid_builder.h"
#include "compiler/lowering/tree.h"

namespace wavegate::lowering {
namespace {

constexpr int64_t kLeastCopiedCells = 256;

/// How an element of an array comes from a wire.
struct WireCopy {
  size_t store;
  std::vector<int64_t> offset;
  std::vector<std::pair<llvm::Instruction::CastOps, llvm::Type *>> casts; ///< The last comes first.
  friend bool operator==(const WireCopy &, const WireCopy &) = default;
};

std::optional<WireCopy> asWireCopy(const grid::Unit &unit, const Value *value,
                                   llvm::ArrayRef<int64_t> position) {
  WireCopy copy{};
  for (const llvm::CastInst *cast = nullptr;
       (cast = llvm::dyn_cast<llvm::CastInst>(value)) != nullptr; value = cast->getOperand(0))
    copy.casts.emplace_back(cast->getOpcode(), cast->getType());
  const grid::Role *read = unit.roleOf(value, grid::Role::Kind::Read);
  if (read == nullptr || unit.stores[read->number].kind != grid::Store::Kind::Wire ||
      unit.stores[read->number].layout.shape.size() != position.size())
    return std::nullopt;
  copy.store = read->number;
  for (const Value *index : llvm::cast<llvm::CallInst>(value)->args()) {
    if (Integers::known(index) == nullptr)
      return std::nullopt;
    copy.offset.push_back(Integers::known(index)->getSExtValue() - position[copy.offset.size()]);
  }
  return copy;
}

bool writeByGrid(Lowerer &entry, const Place &result, const Leaf &leaf, size_t store,
                 frontend::SourceRange where) {
  const grid::Unit &unit = entry.context().unit;
  if (unit.grids.empty() || leaf.cellCount() < kLeastCopiedCells || result.type->symbolic)
    return false;
  std::optional<WireCopy> copy;
  for (int64_t i = 0; i < leaf.cellCount(); ++i) {
    const auto position = leaf.indicesOf(i);
    const std::optional<WireCopy> next =
        asWireCopy(unit, entry.memory().load(result, leaf.cellAt(position)), position);
    if (!next || next != copy.value_or(*next))
      return false;
    copy = next;
  }
  const plan::Store &layout = unit.stores[store].layout;
  GridBuilder builder(entry, layout.name, where, std::vector<std::string>(layout.shape.size(), "i"),
                      layout.shape);
  builder.addClasses(builder.positions(), [&](Lowerer &slot) {
    std::vector<plan::Affine> position = ownIndices(unit, layout.shape.size());
    for (size_t i = 0; i < position.size(); ++i)
      position[i] = position[i] + copy->offset[i];
    Value *value = readAll(slot, std::array{copy->store}, position, where)[0];
    for (const auto &[opcode, type] : llvm::reverse(copy->casts))
      value = slot.integers().builder().CreateCast(opcode, value, type);
    slot.body().write(store, value, std::vector<int64_t>(position.size()));
    return "copy";
  });
  builder.launch();
  return true;
}

} // namespace

void writeOutputs(Lowerer &entry, const Place &result, frontend::SourceRange where) {
  const size_t firstOutput = plan::storeCount(entry.context().program.inputs);
  std::set<size_t> written; // Leaves.
  for (int64_t cell = 0; cell < result.type->cells; ++cell) {
    const Leaf leaf(*result.type, cell);
    if (cell == leaf.firstCell &&
        writeByGrid(entry, result, leaf, firstOutput + leaf.number, where))
      written.insert(leaf.number);
    if (!written.contains(leaf.number))
      entry.body().write(firstOutput + leaf.number, entry.memory().load(result, cell),
                         leaf.position);
  }
}

} // namespace wavegate::lowering
