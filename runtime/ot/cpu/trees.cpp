#include "runtime/ot/cpu/trees.h"

namespace wavegate::ot::cpu {
namespace {

LevelSums splitLevel(const Kernels &kernels, const SilentKeys &keys, const Tree &tree,
                     uint32_t level) {
  const Block mask = Block{~uint64_t{0}, ~uint64_t{0}}.withColour(level + 1 < tree.depth);
  LevelSums sums{};
  kernels.split(keys.treeSalt ^ Block{0, kTweaksPerTree * tree.number + level},
                {tree.leaves, size_t{1} << level}, mask, sums);
  return sums;
}

} // namespace

void growSendersTree(const Kernels &kernels, const SilentKeys &keys, const Tree &tree) {
  kernels.encryptCounters(keys.root, tree.number, tree.leaves, 1);
  tree.leaves[1] = tree.leaves[0] ^ keys.offset;
  tree.levels[0] = tree.leaves[0] ^ tree.base[0];
  for (uint32_t level = 1; level < tree.depth; ++level)
    tree.levels[level] = splitLevel(kernels, keys, tree, level).lowerHalf ^ tree.base[level];
}

void growReceiversTree(const Kernels &kernels, const SilentKeys &keys, const Tree &tree) {
  // The hole holds zero until the last level, and `known` is the XOR of the other nodes.
  uint64_t hole = 0;
  Block known{};
  tree.leaves[0] = tree.leaves[1] = {};
  for (uint32_t level = 0; level < tree.depth; ++level) {
    const LevelSums sums = level == 0 ? LevelSums{} : splitLevel(kernels, keys, tree, level);
    const uint64_t side = crypto::opaque(tree.base[level].colour());
    // A node is the XOR of its children, so the halves of what is known differ by `known`.
    const Block sibling = tree.levels[level] ^ tree.base[level] ^ sums.lowerHalf ^ sums.hashOfZero ^
                          known.times(side);
    known ^= sibling;
    Block toSibling = sums.hashOfZero ^ sibling;
    Block toHole = sums.hashOfZero;
    if (level + 1 == tree.depth) {
      toSibling = toSibling.withColour(0);
      toHole = (toHole ^ known).withColour(1);
    }
    const Block exchange = (toSibling ^ toHole).times(side);
    const Block children[] = {toSibling ^ exchange, toHole ^ exchange};
    kernels.amend({tree.leaves, size_t{1} << level}, hole, children);
    hole |= (side ^ 1) << level;
  }
}

} // namespace wavegate::ot::cpu
