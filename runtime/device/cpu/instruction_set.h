#pragma once

#include <vector>

namespace wavegate::device::cpu {

/// The ways to run AES and wide XORs. All give the same results, in constant time.
enum class InstructionSet { Portable, AesNi, AesNiAvx2, VaesAvx2, VaesAvx512 };

/// "portable", "aes-ni", "aes-ni-avx2", "vaes-avx2" or "vaes-avx512".
[[nodiscard]] const char *name(InstructionSet set);

/// Those that this processor runs, slowest first. Portable is always there.
[[nodiscard]] std::vector<InstructionSet> usableInstructionSets();

/// Whether random reads in some megabytes are fast. They are five times faster in the third-level
/// cache of an EPYC than in that of a Xeon, and they are most of silent OT's work.
[[nodiscard]] bool hasFastCache();

} // namespace wavegate::device::cpu
