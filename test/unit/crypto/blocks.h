#pragma once

#include "runtime/support/block.h"

#include <set>
#include <span>

namespace wavegate::test {

inline bool bitOf(Block block, size_t bit) {
  return (bit < 64 ? block.low : block.high) >> bit % 64 & 1;
}

inline size_t distinct(std::span<const Block> blocks) {
  std::set<std::pair<uint64_t, uint64_t>> seen;
  for (const Block &block : blocks)
    seen.emplace(block.low, block.high);
  return seen.size();
}

} // namespace wavegate::test
