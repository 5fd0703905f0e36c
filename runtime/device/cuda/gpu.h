// Finds and opens an NVIDIA GPU. Nothing touches CUDA until one of these functions is called, so a
// process may fork before that, but not after. A build without CUDA has only the first three.
#pragma once

#include "runtime/device/probe.h"

#include <cstdint>
#include <vector>

namespace wavegate::device::cuda {

/// Looks at the first visible GPU (CUDA_VISIBLE_DEVICES picks it), without making a context.
[[nodiscard]] Probe probe() noexcept;
/// Probes each visible GPU, in order. The list is empty if there is none.
[[nodiscard]] std::vector<Probe> probeEach();
/// Whether the driver is loaded and no variable hides every GPU. It does not touch CUDA.
[[nodiscard]] bool isLikely();

/// The first GPU that CUDA_VISIBLE_DEVICES leaves visible.
constexpr int kDevice = 0;

struct Gpu {
  uint32_t multiprocessors;
  uint32_t blockSharedBytes; ///< The most shared memory that one block may ask for.

  [[nodiscard]] unsigned mostAesTables() const;
};

/// Makes the GPU the calling thread's own.
/// Fails with Fault::Machine, giving probe()'s reason, if none is usable.
Gpu openGpu();

/// Makes the context and loads a kernel, which may then ask for all of a block's shared memory.
void loadKernel(const Gpu &gpu, const void *kernel);

/// Makes the opened GPU the calling thread's own, whatever else that thread has used CUDA for.
void selectGpu();

} // namespace wavegate::device::cuda
