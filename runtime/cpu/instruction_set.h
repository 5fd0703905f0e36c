#pragma once

#include <vector>

namespace wavegate::cpu {

/// The variants of the gate kernels. All compute the same tables and labels, in constant time.
enum class InstructionSet { Portable, AesNi, AesNiAvx2, VaesAvx2, VaesAvx512 };

/// "portable", "aes-ni", "aes-ni-avx2", "vaes-avx2" or "vaes-avx512".
[[nodiscard]] const char *name(InstructionSet set);

/// Those that this build has and this processor runs, slowest first. Portable is always there.
[[nodiscard]] std::vector<InstructionSet> usableInstructionSets();

} // namespace wavegate::cpu
