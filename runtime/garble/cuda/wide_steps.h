#pragma once

#include "runtime/device/cuda/gpu.h"
#include "runtime/device/cuda/list_upload.h"
#include "runtime/garble/cuda/kernels.h"

#include <map>

namespace wavegate::garble::cuda {

/// Finds the steps that have enough slots to give each thread its own, and launches those.
class WideSteps {
public:
  /// A step is wide from `leastWarps` warps on. None is if the GPU has no room for the registers.
  /// Queues an upload on `stream`.
  WideSteps(const Gpu &gpu, bool garbles, const Code &code, uint64_t slots, uint32_t leastWarps,
            const Stream &stream);

  /// Fills `strips` with an entry for each of the chunk's. Returns the warps of each step, or 0 for
  /// one that is not wide.
  [[nodiscard]] std::vector<uint32_t> find(const Chunk &chunk, std::vector<LaneStrip> &strips);

  /// `strips` is the uploaded result of find().
  void launch(const void *kernel, uint32_t tableBytes, const ChunkArguments &chunk,
              const Step &step, List<LaneStrip> strips, uint32_t warps, const Stream &stream) const;

private:
  /// They may take gigabytes, so they wait for a step that needs them, and yield to held tables.
  bool obtainRegisters();

  uint32_t multiprocessors_;
  uint32_t blockThreads_;
  uint32_t leastWarps_;
  uint32_t laneRegisters_ = 0;
  std::optional<ListUpload> upload_;
  std::map<uint32_t, List<LaneOp>> programs_; ///< By their first group.
  std::optional<Memory> registers_;
};

} // namespace wavegate::garble::cuda
