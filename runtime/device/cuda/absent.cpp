// The probes of a build that has no CUDA compiler.
#include "runtime/device/cuda/gpu.h"

namespace wavegate::device::cuda {

Probe probe() noexcept { return {false, "Wavegate was built without CUDA"}; }

std::vector<Probe> probeEach() { return {}; }

bool isLikely() { return false; }

} // namespace wavegate::device::cuda
