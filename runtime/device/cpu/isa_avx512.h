#pragma once

#include "runtime/support/block.h"

// GCC 12 warns of the deliberately undefined operands inside its own intrinsics (bug 105593).
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include <cstddef>

namespace wavegate::device::cpu {
namespace {

struct VaesAvx512 {
  using Vector = __m512i;
  static constexpr size_t kBlocks = 4;
  static constexpr size_t kInFlight = 4;
  static constexpr bool kUnrollsRounds = true;

  static __mmask8 firstWords(size_t count) { return (1U << count) - 1; }

  static Vector load(const Block *from, size_t count) {
    return count == kBlocks ? _mm512_loadu_si512(from)
                            : _mm512_maskz_loadu_epi64(firstWords(2 * count), from);
  }
  static void store(Block *to, Vector x, size_t count) {
    if (count == kBlocks)
      _mm512_storeu_si512(to, x);
    else
      _mm512_mask_storeu_epi64(to, firstWords(2 * count), x);
  }
  static Vector loadNumbers(const uint64_t *from, size_t count) {
    return _mm512_permutexvar_epi64(_mm512_set_epi64(3, 3, 2, 2, 1, 1, 0, 0),
                                    _mm512_maskz_loadu_epi64(firstWords(count), from));
  }
  static Vector broadcast(const Block &block) {
    return _mm512_set4_epi64(block.high, block.low, block.high, block.low);
  }
  static Vector broadcast32(uint32_t word) { return _mm512_set1_epi32(word); }
  static Vector reverse(Vector x) { return _mm512_shuffle_i64x2(x, x, 0x1b); }

  static Vector add64(Vector a, Vector b) { return _mm512_add_epi64(a, b); }
  static Vector shiftUp32(Vector x) { return _mm512_slli_epi64(x, 32); }
  static Vector swapHalves(Vector x) { return _mm512_shuffle_epi32(x, _MM_PERM_BADC); }
  static Vector colourMask(Vector x) {
    return _mm512_srai_epi32(_mm512_slli_epi32(_mm512_shuffle_epi32(x, _MM_PERM_AAAA), 31), 31);
  }
  static Vector zeroMask(Vector x) {
    return _mm512_shuffle_epi32(_mm512_srai_epi32(_mm512_sub_epi32(x, broadcast32(1)), 31),
                                _MM_PERM_AAAA);
  }
  static uint64_t colours(Vector x) {
    const Vector lows = _mm512_permutexvar_epi64(_mm512_set4_epi64(6, 4, 2, 0), x);
    return _mm512_test_epi64_mask(lows, _mm512_set_epi64(0, 0, 0, 0, 1, 1, 1, 1));
  }
  static Vector mixLow32(Vector a, Vector b) { return _mm512_unpacklo_epi32(a, b); }
  static Vector mixHigh32(Vector a, Vector b) { return _mm512_unpackhi_epi32(a, b); }
  static Vector shuffleBytes(Vector x, Vector order) { return _mm512_shuffle_epi8(x, order); }
  static Vector round(Vector x, Vector key) { return _mm512_aesenc_epi128(x, key); }
  static Vector lastRound(Vector x, Vector key) { return _mm512_aesenclast_epi128(x, key); }
};

} // namespace
} // namespace wavegate::device::cpu
