#pragma once

#include "runtime/device/cuda/gpu.h"
#include "runtime/device/cuda/list_upload.h"
#include "runtime/garble/cuda/kernels.h"
#include "runtime/garble/cuda/tuning.h"

#include <algorithm>
#include <map>

namespace wavegate::garble::cuda {

/// Finds the steps that have enough slots to give each thread its own, and launches those.
class WideSteps {
public:
  /// A step is wide from `leastWarps` warps on. None is if the GPU has no room for the registers.
  /// Queues an upload on `stream`.
  WideSteps(const Gpu &gpu, bool garbles, const Code &code, uint64_t slots, uint32_t leastWarps,
            const Stream &stream)
      : multiprocessors_(gpu.multiprocessors),
        blockThreads_(garbles ? kGarblerLaneThreads : kEvaluatorLaneThreads),
        leastWarps_(leastWarps) {
    if (slots <= uint64_t{leastWarps - 1} * kWarpThreads)
      return;
    std::vector<LaneCode> codes;
    size_t bytes = 0;
    for (const OpGroupRange groups : code.circuits) {
      codes.push_back(makeLaneCode(code, groups, kMaxLaneRegisters));
      bytes += ListUpload::bytesFor<LaneOp>(codes.back().ops.size());
      laneRegisters_ = std::max(laneRegisters_, codes.back().registers);
    }
    upload_.emplace(bytes);
    for (size_t i = 0; i < codes.size(); ++i)
      if (!codes[i].ops.empty())
        programs_[code.circuits[i].first] = upload_->add(codes[i].ops);
    upload_->send(stream);
  }

  /// Fills `strips` with an entry for each of the chunk's. Returns the warps of each step, or 0 for
  /// one that is not wide.
  [[nodiscard]] std::vector<uint32_t> find(const Chunk &chunk, std::vector<LaneStrip> &strips) {
    strips.resize(chunk.strips.size());
    std::vector<uint32_t> stepWarps;
    stepWarps.reserve(chunk.steps.size());
    for (const Step &step : chunk.steps) {
      uint64_t lanes = 0;
      uint32_t warps = 0;
      bool suits = step.bundleCount >= leastWarps_;
      for (uint32_t i = step.firstStrip; suits && i < step.firstStrip + step.stripCount; ++i) {
        const Strip &strip = chunk.strips[i];
        const auto program = programs_.find(strip.firstGroup);
        suits = program != programs_.end() && strip.groupCount != 0 && strip.sharesRegisters == 0 &&
                strip.storeMode == StoreMode::Computed;
        if (suits)
          strips[i] = {program->second, warps};
        warps += (strip.lanes + kWarpThreads - 1) / kWarpThreads;
        lanes += strip.lanes;
      }
      // Warps that are mostly empty do not count.
      suits = suits && lanes > uint64_t{leastWarps_ - 1} * kWarpThreads;
      stepWarps.push_back(suits && obtainRegisters() ? warps : 0);
    }
    return stepWarps;
  }

  /// `strips` is the uploaded result of find().
  void launch(const void *kernel, uint32_t tableBytes, const ChunkArguments &chunk,
              const Step &step, List<LaneStrip> strips, uint32_t warps,
              const Stream &stream) const {
    WideArguments arguments = {chunk, strips, step.firstStrip, step.stripCount, warps};
    arguments.chunk.workerRegisters = registers_.value().as<Label>();
    arguments.chunk.workerLabels = laneRegisters_ * kWarpThreads;
    // Passes of equal size, since a last one with few warps would only wait for its loads.
    const auto divideUp = [](uint32_t a, uint32_t b) { return (a + b - 1) / b; };
    const uint32_t blockWarps = divideUp(warps, multiprocessors_);
    const uint32_t passes = divideUp(blockWarps, blockThreads_ / kWarpThreads);
    const uint32_t threads = std::max(divideUp(blockWarps, passes), kLeastLaneWarps) * kWarpThreads;
    stream.launch(kernel, std::min(multiprocessors_, warps), threads, &arguments, tableBytes);
  }

private:
  /// They may take gigabytes, so they wait for a step that needs them, and yield to held tables.
  bool obtainRegisters() {
    if (!registers_)
      registers_ = Memory::onDeviceIfRoom(size_t{multiprocessors_} * blockThreads_ *
                                              laneRegisters_ * sizeof(Label),
                                          Contents::Secret);
    if (!registers_)
      programs_.clear();
    return registers_.has_value();
  }

  uint32_t multiprocessors_;
  uint32_t blockThreads_;
  uint32_t leastWarps_;
  uint32_t laneRegisters_ = 0;
  std::optional<ListUpload> upload_;
  std::map<uint32_t, List<LaneOp>> programs_; ///< By their first group.
  std::optional<Memory> registers_;
};

} // namespace wavegate::garble::cuda
