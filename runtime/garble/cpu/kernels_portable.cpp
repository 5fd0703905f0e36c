#include "runtime/device/cpu/isa_portable.h"
#include "runtime/garble/cpu/vector_kernels.h"

namespace wavegate::garble::cpu {

constinit const Kernels kPortableKernels = makeKernels<Portable>();

} // namespace wavegate::garble::cpu
