#include "runtime/device/cpu/isa_avx2.h"
#include "runtime/ot/cpu/vector_kernels.h"

namespace wavegate::ot::cpu {

constinit const Kernels kVaesAvx2Kernels = makeKernels<VaesAvx2>();

} // namespace wavegate::ot::cpu
