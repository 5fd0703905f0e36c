#include "runtime/garble/cuda/engine.h"

namespace wavegate::garble::cuda {

BackEnd backEnd() {
  return {{"cuda", device::cuda::probe, device::cuda::probeEach, warmUp, device::cuda::isLikely},
          [](const Workload &work, const Keys &keys, const EngineOptions &options) {
            return makeEngine(work, keys,
                              options.needsOneBuffer ? Options{.bufferCount = 1} : Options());
          }};
}

} // namespace wavegate::garble::cuda
