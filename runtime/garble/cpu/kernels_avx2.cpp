#include "runtime/device/cpu/isa_avx2.h"
#include "runtime/garble/cpu/vector_kernels.h"

namespace wavegate::garble::cpu {

constinit const Kernels kVaesAvx2Kernels = makeKernels<VaesAvx2>();

} // namespace wavegate::garble::cpu
