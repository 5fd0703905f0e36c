#include "runtime/device/cpu/isa_avx512.h"
#include "runtime/ot/cpu/vector_kernels.h"

namespace wavegate::ot::cpu {

constinit const Kernels kVaesAvx512Kernels = makeKernels<VaesAvx512>();

} // namespace wavegate::ot::cpu
