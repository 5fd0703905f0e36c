// The back end's interface in a build that has no CUDA compiler.
#include "runtime/curves/cuda/multiplier.h"

#include "runtime/device/cuda/gpu.h"
#include "runtime/support/error.h"

namespace wavegate::curves::cuda {

void warmUp() noexcept {}

std::unique_ptr<Multiplier> makeMultiplier() {
  fail(Fault::Machine, "cannot use a GPU: {}", device::cuda::probe().text);
}

} // namespace wavegate::curves::cuda
