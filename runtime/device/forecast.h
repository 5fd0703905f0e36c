#pragma once

#include <cstdint>

namespace wavegate::device {

/// What a forecast knows of a party's machine. All of it is public.
struct Machine {
  uint32_t cores = 1;   ///< All that the party may use, even if the other party uses them too.
  uint32_t threads = 1; ///< For its gates on the CPU.
  bool hasVaes = false;
  bool usesGpu = false;
  bool mayUseGpu = false;               ///< It does, or "auto" would probably find one.
  bool hasFastCache = false;            ///< See cpu::hasFastCache().
  uint32_t spareMebibytes = UINT32_MAX; ///< Of memory, rounded down to a power of 2.
  /// The CPU keeps up with the link, so the GPU only makes triples. The peer is not told.
  bool garblesOnCpu = false;

  [[nodiscard]] bool garblesOnGpu() const { return usesGpu && !garblesOnCpu; }
  friend bool operator==(const Machine &, const Machine &) = default;
};

/// What starting and ending CUDA adds to a run.
constexpr double kGpuStartSeconds = 0.6;

} // namespace wavegate::device
