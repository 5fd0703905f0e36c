// The back end's interface in a build that has no CUDA compiler.
#include "runtime/cuda/engine.h"

#include "runtime/support/error.h"

namespace wavegate::cuda {

Probe probe() noexcept { return {false, "Wavegate was built without CUDA"}; }

std::vector<Probe> probeEach() { return {}; }

void warmUp() noexcept {}

std::unique_ptr<engine::Engine> makeEngine(const schedule::Workload & /*work*/,
                                           const engine::Keys & /*keys*/,
                                           const Options & /*options*/) {
  fail(Fault::Machine, "cannot use a GPU: {}", probe().text);
}

} // namespace wavegate::cuda
