// Eklundh's method: swap the two off-diagonal quarters of every square, for each size of square.
#include "runtime/crypto/transpose.h"

#include <bit>
#include <initializer_list>

namespace wavegate::crypto {
namespace {

using Row = uint64_t __attribute__((vector_size(16)));

/// Swaps quarters of `Size`×`Size` bits, in eight rows of which partners stand `Distance` apart.
template <unsigned Size, unsigned Distance>
[[gnu::always_inline]] inline void swapQuarters(Row (&rows)[8]) {
  constexpr uint64_t kLowColumns = ~uint64_t{0} / ((uint64_t{1} << Size) + 1);
#pragma GCC unroll 8
  for (unsigned i = 0; i < 8; ++i) {
    if ((i & Distance) != 0)
      continue;
    const Row difference = ((rows[i] >> Size) ^ rows[i + Distance]) & kLowColumns;
    rows[i + Distance] ^= difference;
    rows[i] ^= difference << Size;
  }
}

/// Three sizes of swap on eight rows `Spacing` apart, which stay in registers meanwhile.
template <unsigned Spacing>
void swapThreeSizes(Block *first) {
  Row rows[8];
#pragma GCC unroll 8
  for (unsigned i = 0; i < 8; ++i)
    rows[i] = std::bit_cast<Row>(first[i * Spacing]);
  swapQuarters<4 * Spacing, 4>(rows);
  swapQuarters<2 * Spacing, 2>(rows);
  swapQuarters<Spacing, 1>(rows);
#pragma GCC unroll 8
  for (unsigned i = 0; i < 8; ++i)
    first[i * Spacing] = std::bit_cast<Block>(rows[i]);
}

} // namespace

void transposeBits(const Block *from, size_t stride, Block *to) {
  for (size_t i = 0; i < 64; ++i) {
    const auto upper = std::bit_cast<Row>(from[i * stride]);
    const auto lower = std::bit_cast<Row>(from[(i + 64) * stride]);
    to[i] = std::bit_cast<Block>(Row{upper[0], lower[0]});
    to[i + 64] = std::bit_cast<Block>(Row{upper[1], lower[1]});
  }
  for (Block *half : {to, to + 64}) {
    for (size_t i = 0; i < 8; ++i)
      swapThreeSizes<8>(half + i);
    for (size_t i = 0; i < 8; ++i)
      swapThreeSizes<1>(half + 8 * i);
  }
}

} // namespace wavegate::crypto
