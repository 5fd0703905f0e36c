#include "runtime/device/cpu/isa_aesni.h"
#include "runtime/ot/cpu/vector_kernels.h"

namespace wavegate::ot::cpu {

constinit const Kernels kAesNiKernels = makeKernels<AesNi>();

} // namespace wavegate::ot::cpu
