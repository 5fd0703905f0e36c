#include "runtime/garble/cpu/vector_kernels.h"

#include <wmmintrin.h>

namespace wavegate::garble::cpu {
namespace {

struct AesNi : BlockVectors<struct ThisFile, 1> {
  static constexpr size_t kInFlight = 4;
  static constexpr bool kUnrollsRounds = false;

  static Vector round(Vector x, Vector key) { return _mm_aesenc_si128(x, key); }
  static Vector lastRound(Vector x, Vector key) { return _mm_aesenclast_si128(x, key); }
};

} // namespace

constinit const Kernels kAesNiKernels = makeKernels<AesNi>();

} // namespace wavegate::garble::cpu
