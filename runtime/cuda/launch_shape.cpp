#include "runtime/cuda/launch_shape.h"

#include "runtime/cuda/kernels.h"
#include "runtime/cuda/tuning.h"

#include <algorithm>

namespace wavegate::cuda {
namespace {

uint32_t workersWithin(uint64_t bytes, uint64_t workerBytes, uint32_t most) {
  return workerBytes == 0 ? most : std::min<uint64_t>(bytes / workerBytes, most);
}

} // namespace

LaunchShaper::LaunchShaper(const Gpu &gpu, unsigned aesTables, uint32_t workerLabels)
    : multiprocessors_(gpu.multiprocessors), tableBytes_(aesTables * kAesTableBytes),
      workerBytes_(workerLabels * sizeof(Label)),
      sharedWorkers_(
          workersWithin(gpu.blockSharedBytes - tableBytes_, workerBytes_, kMaxBlockWorkers)),
      globalWorkers_(std::max(1U, workersWithin(kMaxRegisterBytes, workerBytes_,
                                                multiprocessors_ * kMaxBlockWorkers))) {}

LaunchShape LaunchShaper::shape(uint32_t bundles) const {
  LaunchShape shape{};
  shape.blocks = std::min(bundles, multiprocessors_);
  const uint32_t blockBundles = (bundles - 1) / shape.blocks + 1;
  shape.registersAreGlobal = sharedWorkers_ < std::min(blockBundles, kEnoughBlockWorkers);
  shape.sharedBytes = tableBytes_;
  if (shape.registersAreGlobal) {
    shape.blocks = std::min(shape.blocks, globalWorkers_);
    shape.blockWorkers = std::min({blockBundles, globalWorkers_ / shape.blocks, kMaxBlockWorkers});
  } else {
    shape.blockWorkers = std::min(blockBundles, sharedWorkers_);
    shape.sharedBytes += shape.blockWorkers * workerBytes_;
  }
  shape.workerThreads =
      std::min(kMaxBlockThreads / kWarpThreads / shape.blockWorkers, kMaxWorkerWarps) *
      kWarpThreads;
  return shape;
}

uint64_t LaunchShaper::globalRegisterBytes() const {
  return sharedWorkers_ < kEnoughBlockWorkers ? globalWorkers_ * workerBytes_ : 0;
}

} // namespace wavegate::cuda
