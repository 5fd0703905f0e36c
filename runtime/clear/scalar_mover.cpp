#include "runtime/clear/scalar_mover.h"

#include <algorithm>
#include <array>
#include <utility>

namespace wavegate::clear {
namespace {

using Square = std::array<Word, kWordBits>;

constexpr std::array<uint32_t, kWordBits> kLowBits = [] {
  std::array<uint32_t, kWordBits> bits{};
  for (uint32_t bit = 0; bit < kWordBits; ++bit)
    bits[bit] = bit;
  return bits;
}();

/// Swaps ever smaller blocks across the diagonal (Warren, Hacker's Delight, 7-3).
template <uint32_t kSide = kWordBits / 2>
void transpose(Square &square) {
  constexpr Word kMask = ~Word{0} / ((Word{1} << kSide) + 1);
  for (uint32_t block = 0; block < kWordBits; block += 2 * kSide) {
    for (uint32_t row = block; row < block + kSide; ++row) {
      const Word differences = (square[row] >> kSide ^ square[row + kSide]) & kMask;
      square[row] ^= differences << kSide;
      square[row + kSide] ^= differences;
    }
  }
  if constexpr (kSide > 1)
    transpose<kSide / 2>(square);
}

/// Up to 64 bits of each of up to 64 scalars.
struct Tile {
  schedule::Operand operand;
  BitMemory::Lanes lanes;
  std::span<const uint32_t> bits;
  uint64_t firstBit; ///< Among the party's bits.
  uint64_t spacing;  ///< From there to the next scalar.
};

/// Gathers the scalars that are neighbours in memory and evenly spaced among the party's bits.
void forEachTile(const WalkScalars &walk, const std::function<void(const Tile &)> &visit) {
  struct Group {
    schedule::Scalar first{};
    uint32_t count = 0;
    uint64_t spacing = 0;
  };
  const auto finish = [&](const Group &group) {
    const schedule::Scalar &first = group.first;
    for (uint32_t bit = 0; bit < first.bits; bit += kWordBits)
      visit({{first.address + int64_t{bit} * first.bitStride, 1, first.bitStride, 0},
             {nullptr, 0, group.count, 1},
             std::span(kLowBits).first(std::min(first.bits - bit, kWordBits)),
             first.firstBit + bit,
             group.spacing});
  };
  // The fields of an array of structs take turns, so several groups are open at once.
  std::array<Group, 16> groups;
  size_t newest = 0;
  walk([&](const schedule::Scalar &scalar) {
    if (scalar.address == schedule::kNoAddress)
      return;
    for (size_t age = 0; age < groups.size(); ++age) {
      Group &group = groups[(newest - age) % groups.size()];
      const uint64_t distance = scalar.firstBit - group.first.firstBit;
      if (scalar.address != group.first.address + group.count || scalar.bits != group.first.bits ||
          scalar.bitStride != group.first.bitStride || group.count == kWordBits ||
          (group.count > 1 && distance != group.count * group.spacing))
        continue;
      if (++group.count == 2)
        group.spacing = distance;
      return;
    }
    finish(std::exchange(groups[++newest % groups.size()], {scalar, 1}));
  });
  std::ranges::for_each(groups, finish);
}

} // namespace

void putScalars(const WalkScalars &walk, const PackedBits &from, BitMemory &to) {
  Square square{};
  forEachTile(walk, [&](const Tile &tile) {
    for (uint32_t lane = 0; lane < tile.lanes.count; ++lane)
      square[lane] = from.read(tile.firstBit + lane * tile.spacing, tile.bits.size());
    transpose(square);
    to.store(tile.operand, tile.lanes, tile.bits, square.data());
  });
  sodium_memzero(square.data(), sizeof square);
}

void takeScalars(const WalkScalars &walk, BitMemory &from, PackedBits &to) {
  Square square{};
  forEachTile(walk, [&](const Tile &tile) {
    from.load(tile.operand, tile.lanes, tile.bits, square.data());
    transpose(square);
    for (uint32_t lane = 0; lane < tile.lanes.count; ++lane)
      to.write(tile.firstBit + lane * tile.spacing, square[lane], tile.bits.size());
  });
  sodium_memzero(square.data(), sizeof square);
}

} // namespace wavegate::clear
