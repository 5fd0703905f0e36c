#pragma once

#include "runtime/device/cpu/block_vectors.h"

#include <wmmintrin.h>

namespace wavegate::device::cpu {
namespace {

struct AesNi : BlockVectors<AesNi, 1> {
  static constexpr size_t kInFlight = 4;
  static constexpr bool kUnrollsRounds = false;

  static uint64_t colours(Vector x) { return _mm_cvtsi128_si32(x) & 1; }
  static Vector round(Vector x, Vector key) { return _mm_aesenc_si128(x, key); }
  static Vector lastRound(Vector x, Vector key) { return _mm_aesenclast_si128(x, key); }
};

} // namespace
} // namespace wavegate::device::cpu
