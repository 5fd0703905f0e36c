#include "runtime/device/cpu/isa_avx512.h"
#include "runtime/garble/cpu/vector_kernels.h"

namespace wavegate::garble::cpu {

constinit const Kernels kVaesAvx512Kernels = makeKernels<VaesAvx512>();

} // namespace wavegate::garble::cpu
