#pragma once

#include "runtime/device/cuda/gpu.h"
#include "runtime/garble/cuda/kernels.h"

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
  LaunchShaper(const Gpu &gpu, unsigned aesTables, uint32_t mostLabels);

  /// For steps of which the widest has this many bundles, at least one. It has no more blocks than
  /// the GPU has multiprocessors, so that they all run at once.
  [[nodiscard]] LaunchShape shape(uint32_t bundles, uint32_t workerLabels) const;

  /// The global memory that the registers of any shape need.
  [[nodiscard]] uint64_t globalRegisterBytes() const;

private:
  uint32_t multiprocessors_;
  uint32_t tableBytes_;
  uint32_t spareBytes_; ///< Of a block's shared memory, beside the AES tables.
  uint64_t mostWorkerBytes_;
  uint32_t globalWorkers_; ///< Of the grid, whose registers may be in global memory.
};

} // namespace wavegate::garble::cuda
