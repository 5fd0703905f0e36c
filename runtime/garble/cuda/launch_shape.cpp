#include "runtime/garble/cuda/launch_shape.h"

#include "runtime/garble/cuda/tuning.h"

#include <algorithm>

namespace wavegate::garble::cuda {
namespace {

uint32_t workersWithin(uint64_t bytes, uint64_t workerBytes, uint32_t most) {
  return workerBytes == 0 ? most : std::min<uint64_t>(bytes / workerBytes, most);
}

} // namespace

LaunchShaper::LaunchShaper(const Gpu &gpu, unsigned aesTables, uint32_t mostLabels)
    : multiprocessors_(gpu.multiprocessors), tableBytes_(aesTables * kAesTableBytes),
      spareBytes_(gpu.blockSharedBytes - tableBytes_), mostWorkerBytes_(mostLabels * sizeof(Label)),
      globalWorkers_(std::max(1U, workersWithin(kMaxRegisterBytes, mostWorkerBytes_,
                                                multiprocessors_ * kMaxGlobalBlockWorkers))) {}

LaunchShape LaunchShaper::shape(uint32_t bundles, uint32_t workerLabels) const {
  const uint64_t workerBytes = workerLabels * sizeof(Label);
  const uint32_t sharedWorkers = workersWithin(spareBytes_, workerBytes, kMaxBlockWorkers);
  LaunchShape shape{};
  shape.blocks = std::min(bundles, multiprocessors_);
  const uint32_t blockBundles = (bundles - 1) / shape.blocks + 1;
  shape.registersAreGlobal = sharedWorkers < std::min(blockBundles, kEnoughBlockWorkers);
  shape.sharedBytes = tableBytes_;
  if (shape.registersAreGlobal) {
    shape.blocks = std::min(shape.blocks, globalWorkers_);
    shape.blockWorkers =
        std::min({blockBundles, globalWorkers_ / shape.blocks, kMaxGlobalBlockWorkers});
  } else {
    shape.blockWorkers = std::min(blockBundles, sharedWorkers);
    shape.sharedBytes += shape.blockWorkers * workerBytes;
  }
  shape.workerThreads =
      std::min(kMaxBlockThreads / kWarpThreads / shape.blockWorkers, kMaxWorkerWarps) *
      kWarpThreads;
  return shape;
}

uint64_t LaunchShaper::globalRegisterBytes() const {
  return mostWorkerBytes_ * kEnoughBlockWorkers > spareBytes_ ? globalWorkers_ * mostWorkerBytes_
                                                              : 0;
}

} // namespace wavegate::garble::cuda
