#pragma once

#include "runtime/device/cpu/block_vectors.h"

// GCC 12 warns of the deliberately undefined operands inside its own intrinsics (bug 105593).
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

namespace wavegate::device::cpu {
namespace {

struct VaesAvx512 : BlockVectors<VaesAvx512, 4> {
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

  static uint64_t colours(Vector x) {
    const Vector lows = _mm512_permutexvar_epi64(_mm512_set4_epi64(6, 4, 2, 0), x);
    return _mm512_test_epi64_mask(lows, _mm512_set_epi64(0, 0, 0, 0, 1, 1, 1, 1));
  }
  static Vector round(Vector x, Vector key) { return _mm512_aesenc_epi128(x, key); }
  static Vector lastRound(Vector x, Vector key) { return _mm512_aesenclast_epi128(x, key); }
};

} // namespace
} // namespace wavegate::device::cpu
