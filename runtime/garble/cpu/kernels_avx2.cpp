#include "runtime/garble/cpu/vector_kernels.h"

#include <immintrin.h>

namespace wavegate::garble::cpu {
namespace {

struct VaesAvx2 : BlockVectors<struct ThisFile, 2> {
  static constexpr size_t kInFlight = 4;
  static constexpr bool kUnrollsRounds = true;

  static Vector round(Vector x, Vector key) { return _mm256_aesenc_epi128(x, key); }
  static Vector lastRound(Vector x, Vector key) { return _mm256_aesenclast_epi128(x, key); }
};

} // namespace

constinit const Kernels kVaesAvx2Kernels = makeKernels<VaesAvx2>();

} // namespace wavegate::garble::cpu
