#pragma once

#include "runtime/curves/product.h"

namespace wavegate::curves::cpu {

using Digits = SignedDigits<4>;

constexpr unsigned kOperandsAtOnce = 4;

/// Ristretto255::multiplyEncoded() on each operand. Returns a mask, which is set if all were
/// points. The processor must have AVX2.
extern uint64_t (*const kMultiplyWithAvx2)(bool areUniform,
                                           Operand<uint64_t> (&operands)[kOperandsAtOnce],
                                           const Digits &scalar);

} // namespace wavegate::curves::cpu
