// The back end that garbles and evaluates on an NVIDIA GPU. Nothing touches CUDA until one of
// these functions is called, so a process may fork before that, but not after.
#pragma once

#include "runtime/device/cuda/gpu.h"
#include "runtime/garble/back_end.h"

namespace wavegate::garble::cuda {

/// Makes the context and loads the kernels, which takes some tenths of a second, so that
/// makeEngine() need not. Any thread may call it. A failure is left for makeEngine() to report.
void warmUp() noexcept;

struct Options {
  /// Of one table buffer. It is raised to kMaxBundleRows, then cut to the rows of the whole run.
  uint64_t bufferRows = (uint64_t{32} << 20) / sizeof(Block);
  size_t bufferCount = 4; ///< A long run takes twice as many.
  /// 4, 2, or 0 for as many as the GPU has room for. Results do not depend on it.
  unsigned aesTables = 0;
  /// From this many warps of slots a step gives each a thread; 0 suits the GPU. Results do not
  /// depend on it.
  uint32_t wideStepWarps = 0;
};

/// An engine for `work`, whose code need not outlive it. It may be made on one thread
/// and driven from another. Fails with Fault::Machine if no GPU is usable or memory is short, and
/// with Fault::Usage for options out of range.
[[nodiscard]] std::unique_ptr<Engine> makeEngine(const Workload &work, const Keys &keys,
                                                 const Options &options = {});

[[nodiscard]] BackEnd backEnd();

} // namespace wavegate::garble::cuda
