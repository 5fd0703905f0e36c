// The back end's interface in a build that has no CUDA compiler.
#include "runtime/ot/cuda/expander.h"

#include "runtime/device/cuda/gpu.h"
#include "runtime/support/error.h"

namespace wavegate::ot::cuda {

std::unique_ptr<Expander> makeExpander(const SilentKeys & /*keys*/, unsigned /*aesTables*/) {
  fail(Fault::Machine, "cannot use a GPU: {}", device::cuda::probe().text);
}

} // namespace wavegate::ot::cuda
