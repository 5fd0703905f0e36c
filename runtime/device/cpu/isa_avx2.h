#pragma once

#include "runtime/device/cpu/block_vectors.h"

#include <immintrin.h>

namespace wavegate::device::cpu {
namespace {

struct VaesAvx2 : BlockVectors<VaesAvx2, 2> {
  static constexpr size_t kInFlight = 4;
  static constexpr bool kUnrollsRounds = true;

  static uint64_t colours(Vector x) {
    const uint64_t halves = _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_slli_epi64(x, 63)));
    return (halves & 1) | (halves >> 1 & 2);
  }
  static Vector round(Vector x, Vector key) { return _mm256_aesenc_epi128(x, key); }
  static Vector lastRound(Vector x, Vector key) { return _mm256_aesenclast_epi128(x, key); }
};

} // namespace
} // namespace wavegate::device::cpu
