// The kernel of the curves, as the host sees it.
#pragma once

#include "runtime/curves/product.h"

namespace wavegate::curves::cuda {

/// Digits of 3 bits need four multiples of a point, which a thread can keep in registers. The
/// eight for 4 bits would lie in local memory, which is slower and cannot be wiped.
using Digits = SignedDigits<3>;

struct ProductArguments {
  Forms forms;
  uint32_t count;
  /// The driver's copies of an argument could not be wiped, so the scalar is in GPU memory.
  const Digits *scalar;
  /// Operand i lies in `operands` from starts[i] up to starts[i + 1].
  const uint32_t *starts;
  const uint8_t *operands;
  uint8_t *products;
  uint32_t *hasInvalid; ///< Set if an operand is invalid, and otherwise left.
};

/// Thread i makes product i. There is no barrier and no shared memory.
constexpr uint32_t kProductThreads = 128;
constexpr uint32_t kBlocksOfAMultiprocessor = 2;
[[nodiscard]] const void *productKernel();

} // namespace wavegate::curves::cuda
