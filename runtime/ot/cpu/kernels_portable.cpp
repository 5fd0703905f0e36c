#include "runtime/device/cpu/isa_portable.h"
#include "runtime/ot/cpu/vector_kernels.h"

namespace wavegate::ot::cpu {

constinit const Kernels kPortableKernels = makeKernels<Portable>();

} // namespace wavegate::ot::cpu
