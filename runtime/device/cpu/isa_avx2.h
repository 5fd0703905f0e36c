#pragma once

#include "runtime/device/cpu/avx2_blocks.h"

namespace wavegate::device::cpu {
namespace {

struct WithVaes;

struct VaesAvx2 : Avx2Blocks<WithVaes> {
  static constexpr size_t kInFlight = 4;
  static constexpr bool kUnrollsRounds = true;

  static Vector round(Vector x, Vector key) { return _mm256_aesenc_epi128(x, key); }
  static Vector lastRound(Vector x, Vector key) { return _mm256_aesenclast_epi128(x, key); }
};

} // namespace
} // namespace wavegate::device::cpu
