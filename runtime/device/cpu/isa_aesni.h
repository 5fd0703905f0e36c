#pragma once

#include "runtime/support/block.h"

#include <tmmintrin.h>
#include <wmmintrin.h>

#include <cstddef>

namespace wavegate::device::cpu {
namespace {

struct AesNi {
  using Vector = __m128i;
  static constexpr size_t kBlocks = 1;
  static constexpr size_t kInFlight = 4;
  static constexpr bool kUnrollsRounds = false;

  static Vector load(const Block *from, size_t /*count*/) {
    return _mm_load_si128(reinterpret_cast<const Vector *>(from));
  }
  static void store(Block *to, Vector x, size_t /*count*/) {
    _mm_store_si128(reinterpret_cast<Vector *>(to), x);
  }
  static Vector loadNumbers(const uint64_t *from, size_t /*count*/) {
    return _mm_set1_epi64x(*from);
  }
  static Vector broadcast(const Block &block) { return load(&block, 1); }
  static Vector broadcast32(uint32_t word) { return _mm_set1_epi32(word); }
  static Vector reverse(Vector x) { return x; }

  static Vector add64(Vector a, Vector b) { return _mm_add_epi64(a, b); }
  static Vector shiftUp32(Vector x) { return _mm_slli_epi64(x, 32); }
  static Vector swapHalves(Vector x) { return _mm_shuffle_epi32(x, 0x4e); }
  static Vector colourMask(Vector x) {
    return _mm_srai_epi32(_mm_slli_epi32(_mm_shuffle_epi32(x, 0), 31), 31);
  }
  static Vector zeroMask(Vector x) { return _mm_shuffle_epi32(_mm_cmpeq_epi32(x, Vector{}), 0); }
  static uint64_t colours(Vector x) { return _mm_cvtsi128_si32(x) & 1; }
  static Vector mixLow32(Vector a, Vector b) { return _mm_unpacklo_epi32(a, b); }
  static Vector mixHigh32(Vector a, Vector b) { return _mm_unpackhi_epi32(a, b); }
  static Vector shuffleBytes(Vector x, Vector order) { return _mm_shuffle_epi8(x, order); }
  static Vector round(Vector x, Vector key) { return _mm_aesenc_si128(x, key); }
  static Vector lastRound(Vector x, Vector key) { return _mm_aesenclast_si128(x, key); }
};

} // namespace
} // namespace wavegate::device::cpu
