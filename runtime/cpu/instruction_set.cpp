#include "runtime/cpu/instruction_set.h"

#include "runtime/cpu/kernels.h"
#include "runtime/support/error.h"

#ifdef WAVEGATE_X86_KERNELS
#include <cpuid.h>
#endif

namespace wavegate::cpu {
namespace {

struct Variant {
  InstructionSet set;
  const Kernels *kernels;
};

#ifdef WAVEGATE_X86_KERNELS
/// Older versions of Clang cannot ask __builtin_cpu_supports for this one.
bool hasVaes() {
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid_count(7, 0, &unused, &unused, &features, &unused) != 0 &&
         (features & bit_VAES) != 0;
}
#endif

std::vector<Variant> usableVariants() {
  std::vector<Variant> variants = {{InstructionSet::Portable, &kPortableKernels}};
#ifdef WAVEGATE_X86_KERNELS
  if (!__builtin_cpu_supports("aes") || !__builtin_cpu_supports("ssse3"))
    return variants;
  variants.push_back({InstructionSet::AesNi, &kAesNiKernels});
  if (!__builtin_cpu_supports("avx2"))
    return variants;
  variants.push_back({InstructionSet::AesNiAvx2, &kAesNiAvx2Kernels});
  if (!hasVaes())
    return variants;
  variants.push_back({InstructionSet::VaesAvx2, &kVaesAvx2Kernels});
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw"))
    variants.push_back({InstructionSet::VaesAvx512, &kVaesAvx512Kernels});
#endif
  return variants;
}

} // namespace

const char *name(InstructionSet set) {
  static constexpr const char *kNames[] = {"portable", "aes-ni", "aes-ni-avx2", "vaes-avx2",
                                           "vaes-avx512"};
  return kNames[static_cast<size_t>(set)];
}

std::vector<InstructionSet> usableInstructionSets() {
  std::vector<InstructionSet> sets;
  for (const Variant &variant : usableVariants())
    sets.push_back(variant.set);
  return sets;
}

const Kernels &kernelsFor(InstructionSet set) {
  for (const Variant &variant : usableVariants())
    if (variant.set == set)
      return *variant.kernels;
  fail(Fault::Machine, "this processor cannot run the {} kernels", name(set));
}

} // namespace wavegate::cpu
