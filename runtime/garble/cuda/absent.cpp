// The back end's interface in a build that has no CUDA compiler.
#include "runtime/garble/cuda/engine.h"

#include "runtime/support/error.h"

namespace wavegate::garble::cuda {

void warmUp() noexcept {}

std::unique_ptr<Engine> makeEngine(const Workload & /*work*/, const Keys & /*keys*/,
                                   const Options & /*options*/) {
  fail(Fault::Machine, "cannot use a GPU: {}", device::cuda::probe().text);
}

} // namespace wavegate::garble::cuda
