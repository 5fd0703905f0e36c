#include "runtime/device/cpu/isa_aesni.h"
#include "runtime/garble/cpu/vector_kernels.h"

namespace wavegate::garble::cpu {

constinit const Kernels kAesNiKernels = makeKernels<AesNi>();

} // namespace wavegate::garble::cpu
