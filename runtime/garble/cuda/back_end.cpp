#include "runtime/garble/cuda/engine.h"

namespace wavegate::garble::cuda {

BackEnd backEnd() {
  return {.name = "cuda",
          .probe = device::cuda::probe,
          .makeEngine =
              [](const Workload &work, const Keys &keys, const EngineOptions &options) {
                return makeEngine(work, keys,
                                  options.needsOneBuffer ? Options{.bufferCount = 1} : Options());
              },
          .repays = device::repaysCuda,
          .probeEach = device::cuda::probeEach,
          .warmUp = warmUp};
}

} // namespace wavegate::garble::cuda
