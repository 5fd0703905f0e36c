#pragma once

#include "runtime/curves/multiplier.h"
#include "runtime/device/cpu/instruction_set.h"

namespace wavegate::curves::cpu {

/// With AVX2 it runs four multiplications in a vector, twice as fast as libsodium. Without it,
/// libsodium is the faster, and multiplies.
[[nodiscard]] std::unique_ptr<Multiplier> makeMultiplier(unsigned threads,
                                                         device::cpu::InstructionSet set);

} // namespace wavegate::curves::cpu
