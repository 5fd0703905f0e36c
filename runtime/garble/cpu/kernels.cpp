#include "runtime/garble/cpu/kernels.h"

#include "runtime/support/error.h"

#include <algorithm>

namespace wavegate::garble::cpu {

const Kernels &kernelsFor(InstructionSet set) {
  if (std::ranges::count(usableInstructionSets(), set) == 0)
    fail(Fault::Machine, "this processor cannot run the {} kernels", name(set));
  // In the order of InstructionSet.
  static constexpr const Kernels *kAll[] = {
      &kPortableKernels,
#ifdef __x86_64__
      &kAesNiKernels,    &kAesNiAvx2Kernels, &kVaesAvx2Kernels, &kVaesAvx512Kernels,
#endif
  };
  return *kAll[static_cast<size_t>(set)];
}

} // namespace wavegate::garble::cpu
