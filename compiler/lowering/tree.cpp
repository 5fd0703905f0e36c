#include "compiler/lowering/tree.h"

#include "compiler/lowering/grid_builder.h"

namespace wavegate::lowering {

using plan::Affine;

std::vector<Affine> ownIndices(const grid::Unit &unit, size_t count) {
  std::vector<Affine> position(count);
  for (size_t i = 0; i < count; ++i)
    position[i] = unit.index(i);
  return position;
}

Value *boundSum(Integers &integers, Value *sum, Value *count, Value *least, Value *greatest) {
  using frontend::Op;
  sum = integers.apply(Op::Max, sum, integers.apply(Op::Multiply, count, least));
  return integers.apply(Op::Min, sum, integers.apply(Op::Multiply, count, greatest));
}

Values readAll(Lowerer &reader, std::span<const size_t> stores, std::span<const Affine> position,
               frontend::SourceRange where) {
  const Values indices = reader.body().valuesOf(position);
  Values values;
  for (const size_t store : stores)
    values.push_back(reader.readStored(store, indices, where));
  return values;
}

void writeAll(Lowerer &slot, std::span<const size_t> stores, const Values &values) {
  for (size_t i = 0; i < stores.size(); ++i)
    slot.body().write(stores[i], values[i], {});
}

std::vector<size_t> grow(Lowerer &outside, const Tree &tree) {
  const grid::Unit &unit = outside.context().unit;
  const Affine node = unit.index(tree.domain.size());
  const auto at = [&](const Affine &number) {
    std::vector<Affine> position = ownIndices(unit, tree.domain.size());
    position.push_back(number);
    return position;
  };
  const auto hasLeaf = [&](const Affine &number) {
    return tree.leaves.preimage(unit.at(at(number)));
  };
  const int64_t lastLeaf = tree.leaves.maximum(node);
  std::vector<size_t> below;
  for (unsigned height = 0; height == 0 || lastLeaf >> height != 0; ++height) {
    std::vector<std::string> indices = tree.indices;
    std::vector<plan::Bounds> domain = tree.domain;
    indices.emplace_back("node");
    domain.push_back({0, lastLeaf >> (height + 1)});
    GridBuilder level(outside, fmt::format("{}.level{}", tree.name, height + 1), tree.where,
                      indices, domain);
    for (const auto &[name, bits] : tree.cells)
      level.addWire(name, bits + height + 1, true);
    const int64_t span = int64_t{1} << height;
    level.addClasses(level.positions() & hasLeaf(node * (2 * span)), [&](Lowerer &slot) {
      const auto child = [&](const Affine &number) {
        return height == 0 ? tree.leaf(slot, number) : readAll(slot, below, at(number), tree.where);
      };
      const bool isPair = slot.isIn(hasLeaf((node * 2 + 1) * span));
      const Values left = child(node * 2);
      writeAll(slot, level.grid().wires,
               isPair ? tree.combine(slot, left, child(node * 2 + 1), height) : left);
      return isPair ? "pair" : "single";
    });
    level.launch();
    below = level.grid().wires;
  }
  return below;
}

} // namespace wavegate::lowering
