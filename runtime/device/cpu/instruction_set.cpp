#include "runtime/device/cpu/instruction_set.h"

#include <cstddef>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace wavegate::device::cpu {
namespace {

#ifdef __x86_64__
/// Older versions of Clang cannot ask __builtin_cpu_supports for this one.
bool hasVaes() {
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid_count(7, 0, &unused, &unused, &features, &unused) != 0 &&
         (features & bit_VAES) != 0;
}
#endif

} // namespace

const char *name(InstructionSet set) {
  static constexpr const char *kNames[] = {"portable", "aes-ni", "aes-ni-avx2", "vaes-avx2",
                                           "vaes-avx512"};
  return kNames[static_cast<size_t>(set)];
}

bool hasFastCache() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

std::vector<InstructionSet> usableInstructionSets() {
  std::vector<InstructionSet> sets = {InstructionSet::Portable};
#ifdef __x86_64__
  if (!__builtin_cpu_supports("aes") || !__builtin_cpu_supports("ssse3"))
    return sets;
  sets.push_back(InstructionSet::AesNi);
  if (!__builtin_cpu_supports("avx2"))
    return sets;
  sets.push_back(InstructionSet::AesNiAvx2);
  if (!hasVaes())
    return sets;
  sets.push_back(InstructionSet::VaesAvx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw"))
    sets.push_back(InstructionSet::VaesAvx512);
#endif
  return sets;
}

} // namespace wavegate::device::cpu
