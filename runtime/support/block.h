#pragma once

#include <cstdint>

namespace wavegate {

/// 128 bits, little-endian: a wire label, a row of a garbled table, or an AES key or block.
struct alignas(16) Block {
  uint64_t low;
  uint64_t high;

  friend Block operator^(Block a, Block b) { return {a.low ^ b.low, a.high ^ b.high}; }
  Block &operator^=(Block other) { return *this = *this ^ other; }
  /// The point-and-permute bit.
  [[nodiscard]] uint8_t colour() const { return low & 1; }
  [[nodiscard]] Block withColour(uint8_t bit) const { return {(low & ~uint64_t{1}) | bit, high}; }
  /// This block if `bit` is 1 and zero if it is 0, without a branch.
  [[nodiscard]] Block times(uint64_t bit) const { return {low & -bit, high & -bit}; }
};

} // namespace wavegate
