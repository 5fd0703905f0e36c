#include "runtime/crypto/constant_time.h"
#include "runtime/device/cpu/software_aes.h"
#include "runtime/garble/cpu/vector_kernels.h"

#include <bit>

namespace wavegate::garble::cpu {
namespace {

struct Portable : BlockVectors<struct ThisFile, EightBlocks::kCount> {
  static constexpr size_t kInFlight = 1;
  static constexpr bool kUnrollsRounds = false;

  /// The compiler may use scalars for these vectors, and could then make a branch of a mask.
  static Vector colourMask(Vector x) {
    return each<uint64_t>([&](size_t i) { return -crypto::opaque(x[i / 2 * 2] & 1); });
  }
  static Vector round(Vector x, Vector key) {
    auto state = std::bit_cast<EightBlocks>(x);
    shiftAndSubstitute(state);
    mixColumns(state);
    return std::bit_cast<Vector>(state) ^ key;
  }
  static Vector lastRound(Vector x, Vector key) {
    auto state = std::bit_cast<EightBlocks>(x);
    shiftAndSubstitute(state);
    return std::bit_cast<Vector>(state) ^ key;
  }
};

} // namespace

constinit const Kernels kPortableKernels = makeKernels<Portable>();

} // namespace wavegate::garble::cpu
