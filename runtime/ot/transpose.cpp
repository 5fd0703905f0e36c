// Eklundh's method: swap the two off-diagonal quarters of every square, for each size of square.
#include "runtime/ot/transpose.h"

#include <cstring>
#include <initializer_list>

namespace wavegate::ot {
namespace {

/// One row of both squares.
using Row = uint64_t __attribute__((vector_size(32)));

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
[[gnu::always_inline]] inline void swapThreeSizes(Block *first, size_t stride) {
  Row rows[8];
#pragma GCC unroll 8
  for (unsigned i = 0; i < 8; ++i)
    std::memcpy(&rows[i], first + stride * i * Spacing, sizeof(Row));
  swapQuarters<4 * Spacing, 4>(rows);
  swapQuarters<2 * Spacing, 2>(rows);
  swapQuarters<Spacing, 1>(rows);
#pragma GCC unroll 8
  for (unsigned i = 0; i < 8; ++i)
    std::memcpy(first + stride * i * Spacing, &rows[i], sizeof(Row));
}

[[gnu::always_inline]] inline void swapAllSizes(Block *from, size_t stride, Block *to) {
  for (Block *half : {from, from + 64 * stride}) {
    for (size_t i = 0; i < 8; ++i)
      swapThreeSizes<8>(half + i * stride, stride);
    for (size_t i = 0; i < 8; ++i)
      swapThreeSizes<1>(half + 8 * i * stride, stride);
  }
  using Halves = uint64_t __attribute__((vector_size(16), may_alias));
  for (size_t i = 0; i < 64; ++i) {
#pragma GCC unroll 2
    for (size_t square = 0; square < 2; ++square) {
      const Halves upper = reinterpret_cast<const Halves &>(from[i * stride + square]);
      const Halves lower = reinterpret_cast<const Halves &>(from[(i + 64) * stride + square]);
      reinterpret_cast<Halves &>(to[128 * square + i]) = Halves{upper[0], lower[0]};
      reinterpret_cast<Halves &>(to[128 * square + i + 64]) = Halves{upper[1], lower[1]};
    }
  }
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void swapAllSizesWithAvx2(Block *from, size_t stride, Block *to) {
  swapAllSizes(from, stride, to);
}
#endif

} // namespace

void transposeTwoSquares(Block *from, size_t stride, Block *to) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return swapAllSizesWithAvx2(from, stride, to);
#endif
  swapAllSizes(from, stride, to);
}

} // namespace wavegate::ot
