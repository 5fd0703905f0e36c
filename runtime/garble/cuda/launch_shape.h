#pragma once

#include "runtime/device/cuda/gpu.h"
#include "runtime/garble/cuda/kernels.h"
#include "runtime/garble/cuda/tuning.h"

#include <algorithm>
#include <cstdint>

namespace wavegate::garble::cuda {

struct LaunchShape {
  uint32_t blocks;
  uint32_t blockWorkers;
  uint32_t workerThreads;
  uint32_t sharedBytes;
  bool registersAreGlobal;
};

/// Decides how many workers run a chunk, and where their registers live.
class LaunchShaper {
public:
  /// The GPU must have room for `aesTables`. No strip's worker has more than `mostLabels`.
  LaunchShaper(const Gpu &gpu, unsigned aesTables, uint32_t mostLabels)
      : multiprocessors_(gpu.multiprocessors), tableBytes_(aesTables * kAesTableBytes),
        spareBytes_(gpu.blockSharedBytes - tableBytes_),
        mostWorkerBytes_(mostLabels * sizeof(Label)),
        globalWorkers_(std::max(1U, workersWithin(kMaxRegisterBytes, mostWorkerBytes_,
                                                  multiprocessors_ * kMaxGlobalBlockWorkers))) {}

  /// For steps of which the widest has this many bundles, at least one. It has no more blocks than
  /// the GPU has multiprocessors, so that they all run at once.
  [[nodiscard]] LaunchShape shape(uint32_t bundles, uint32_t workerLabels) const {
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

  /// The global memory that the registers of any shape need.
  [[nodiscard]] uint64_t globalRegisterBytes() const {
    return mostWorkerBytes_ * kEnoughBlockWorkers > spareBytes_ ? globalWorkers_ * mostWorkerBytes_
                                                                : 0;
  }

private:
  static uint32_t workersWithin(uint64_t bytes, uint64_t workerBytes, uint32_t most) {
    return workerBytes == 0 ? most : std::min<uint64_t>(bytes / workerBytes, most);
  }

  uint32_t multiprocessors_;
  uint32_t tableBytes_;
  uint32_t spareBytes_; ///< Of a block's shared memory, beside the AES tables.
  uint64_t mostWorkerBytes_;
  uint32_t globalWorkers_; ///< Of the grid, whose registers may be in global memory.
};

} // namespace wavegate::garble::cuda
