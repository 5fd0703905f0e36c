#pragma once

#include <cstdint>

namespace wavegate::cuda {

/// The first GPU that CUDA_VISIBLE_DEVICES leaves visible.
constexpr int kDevice = 0;

struct Gpu {
  uint32_t multiprocessors;
  uint32_t blockSharedBytes; ///< The most shared memory that one block may ask for.

  [[nodiscard]] unsigned mostAesTables() const;
};

/// Makes the GPU the calling thread's own, with its context made and its kernels ready to launch.
/// Fails with Fault::Machine, giving probe()'s reason, if none is usable.
Gpu openGpu();

/// Makes the opened GPU the calling thread's own, whatever else that thread has used CUDA for.
void selectGpu();

} // namespace wavegate::cuda
