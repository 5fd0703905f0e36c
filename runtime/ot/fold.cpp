#include "runtime/ot/fold.h"

#include <array>
#include <bit>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace wavegate::ot {
namespace {

constexpr uint64_t kModulusTail = 0x87;

#ifdef __x86_64__
[[gnu::target("pclmul")]] Block foldByCarrylessProducts(std::span<const Block> weights,
                                                        std::span<const Block> row) {
  __m128i low{};
  __m128i middle{};
  __m128i high{};
  for (size_t j = 0; j < row.size(); ++j) {
    const auto weight = std::bit_cast<__m128i>(weights[j]);
    const auto value = std::bit_cast<__m128i>(row[j]);
    low ^= _mm_clmulepi64_si128(weight, value, 0x00);
    middle ^= _mm_clmulepi64_si128(weight, value, 0x01) ^ _mm_clmulepi64_si128(weight, value, 0x10);
    high ^= _mm_clmulepi64_si128(weight, value, 0x11);
  }
  // The top 64 bits go down by 128 places, twice.
  const __m128i tail = _mm_cvtsi64_si128(kModulusTail);
  middle ^= _mm_slli_si128(high, 8) ^ _mm_clmulepi64_si128(high, tail, 0x01);
  low ^= _mm_slli_si128(middle, 8) ^ _mm_clmulepi64_si128(middle, tail, 0x01);
  return std::bit_cast<Block>(low);
}
#endif

} // namespace

Block foldPortably(std::span<const Block> weights, std::span<const Block> row) {
  std::array<Block, 128> byPower{};
  for (size_t j = 0; j < row.size(); ++j)
    for (size_t first = 0; uint64_t bits : {weights[j].low, weights[j].high}) {
      for (; bits != 0; bits &= bits - 1)
        byPower[first + std::countr_zero(bits)] ^= row[j];
      first += 64;
    }
  Block sum{};
  for (size_t power = byPower.size(); power-- > 0;)
    sum = Block{sum.low << 1, sum.high << 1 | sum.low >> 63} ^
          Block { kModulusTail, 0 }.times(sum.high >> 63) ^ byPower[power];
  return sum;
}

Block fold(std::span<const Block> weights, std::span<const Block> row) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("pclmul"))
    return foldByCarrylessProducts(weights, row);
#endif
  return foldPortably(weights, row);
}

} // namespace wavegate::ot
