// The back end's interface in a build that has no CUDA compiler.
#include "runtime/pairings/cuda/calculator.h"

#include "runtime/device/cuda/gpu.h"
#include "runtime/support/error.h"

namespace wavegate::pairings::cuda {

std::unique_ptr<Calculator> makeCalculator(const Groups & /*groups*/) {
  fail(Fault::Machine, "cannot use a GPU: {}", device::cuda::probe().text);
}

} // namespace wavegate::pairings::cuda
