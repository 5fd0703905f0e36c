#pragma once

#include "runtime/support/block.h"

#include <immintrin.h>

#include <cstddef>

namespace wavegate::device::cpu {

/// An Isa of isa.h, less its AES. `Owner` is a type of one file's own, so that no other
/// file can be given code that was compiled with that one's flags.
template <typename Owner>
struct Avx2Blocks {
  using Vector = __m256i;
  static constexpr size_t kBlocks = 2;

  static Vector load(const Block *from, size_t count) {
    return count == kBlocks ? _mm256_loadu_si256(reinterpret_cast<const Vector *>(from))
                            : broadcast(*from);
  }
  static void store(Block *to, Vector x, size_t count) {
    if (count == kBlocks)
      _mm256_storeu_si256(reinterpret_cast<Vector *>(to), x);
    else
      _mm_store_si128(reinterpret_cast<__m128i *>(to), _mm256_castsi256_si128(x));
  }
  static Vector loadNumbers(const uint64_t *from, size_t count) {
    return _mm256_blend_epi32(_mm256_set1_epi64x(from[0]), _mm256_set1_epi64x(from[count - 1]),
                              0xf0);
  }
  static Vector broadcast(const Block &block) {
    return _mm256_set_epi64x(block.high, block.low, block.high, block.low);
  }
  static Vector broadcast32(uint32_t word) { return _mm256_set1_epi32(word); }
  static Vector reverse(Vector x) { return _mm256_permute4x64_epi64(x, 0x4e); }

  static Vector add64(Vector a, Vector b) { return _mm256_add_epi64(a, b); }
  static Vector shiftUp32(Vector x) { return _mm256_slli_epi64(x, 32); }
  static Vector swapHalves(Vector x) { return _mm256_shuffle_epi32(x, 0x4e); }
  static Vector colourMask(Vector x) {
    return _mm256_srai_epi32(_mm256_slli_epi32(_mm256_shuffle_epi32(x, 0), 31), 31);
  }
  static Vector zeroMask(Vector x) {
    return _mm256_shuffle_epi32(_mm256_cmpeq_epi32(x, Vector{}), 0);
  }
  static uint64_t colours(Vector x) {
    const uint64_t halves = _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_slli_epi64(x, 63)));
    return (halves & 1) | (halves >> 1 & 2);
  }
  static Vector mixLow32(Vector a, Vector b) { return _mm256_unpacklo_epi32(a, b); }
  static Vector mixHigh32(Vector a, Vector b) { return _mm256_unpackhi_epi32(a, b); }
  static Vector shuffleBytes(Vector x, Vector order) { return _mm256_shuffle_epi8(x, order); }
};

} // namespace wavegate::device::cpu
