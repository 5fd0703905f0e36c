#include "compiler/lowering/outputs.h"

#include "compiler/lowering/grid_builder.h"

namespace wavegate::lowering {
namespace {

/// An array of this many cells, of which most are not assigned one by one, is written by a grid.
constexpr int64_t kLeastCopiedCells = 32;

void writeByGrid(Lowerer &entry, const Place &result, const Leaf &leaf, size_t store,
                 frontend::SourceRange where) {
  const plan::Store &layout = entry.context().unit.stores[store].layout;
  GridBuilder builder(entry, layout.name, where, std::vector<std::string>(layout.shape.size(), "i"),
                      layout.shape);
  builder.addClasses(builder.positions(), [&](Lowerer &slot) {
    const Values position = slot.body().indices(layout.shape.size());
    Value *value = slot.memory().load(slot.memory().element(result.object, leaf, position));
    slot.body().write(store, value, std::vector<int64_t>(position.size()));
    return "copy";
  });
  builder.launch();
}

} // namespace

void writeOutputs(Lowerer &entry, const Place &result, frontend::SourceRange where) {
  const Context &context = entry.context();
  const size_t firstOutput = plan::storeCount(context.program.inputs);
  const int64_t least = context.rolling == frontend::Rolling::Always ? 2 : kLeastCopiedCells;
  std::vector<int64_t> cells;
  for (const Leaf &leaf : leavesOf(*result.type)) {
    if (leaf.cellCount() >= least && leaf.arrays.size() <= grid::kRegionIndices &&
        2 * std::ssize(leaf.assignedCells(*result.object)) < leaf.cellCount()) {
      writeByGrid(entry, result, leaf, firstOutput + leaf.number, where);
      continue;
    }
    if (std::ssize(cells) + leaf.cellCount() > kMaxOutputCells)
      entry.reject(where,
                   fmt::format("the output has more than {} values that are assigned one by one",
                               kMaxOutputCells),
                   "fill long arrays in loops that stay rolled");
    for (int64_t i = 0; i < leaf.cellCount(); ++i)
      cells.push_back(leaf.cellAt(leaf.indicesOf(i)));
  }
  llvm::sort(cells);
  for (const int64_t cell : cells) {
    const Leaf leaf(*result.type, cell);
    entry.body().write(firstOutput + leaf.number, entry.memory().load(result, cell), leaf.position);
  }
}

} // namespace wavegate::lowering
