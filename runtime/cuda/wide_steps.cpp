#include "runtime/cuda/wide_steps.h"

#include "runtime/cuda/tuning.h"

#include <algorithm>

namespace wavegate::cuda {

WideSteps::WideSteps(const Gpu &gpu, bool garbles, const schedule::Code &code, uint64_t slots,
                     uint32_t leastWarps, const Stream &stream)
    : multiprocessors_(gpu.multiprocessors),
      blockThreads_(garbles ? kGarblerLaneThreads : kEvaluatorLaneThreads),
      leastWarps_(leastWarps) {
  if (slots <= uint64_t{leastWarps - 1} * kWarpThreads)
    return;
  std::vector<schedule::LaneCode> codes;
  size_t bytes = 0;
  for (const schedule::GroupRange groups : code.circuits) {
    codes.push_back(schedule::makeLaneCode(code, groups, kMaxLaneRegisters));
    bytes += ListUpload::bytesFor<schedule::LaneOp>(codes.back().ops.size());
    laneRegisters_ = std::max(laneRegisters_, codes.back().registers);
  }
  upload_.emplace(bytes);
  for (size_t i = 0; i < codes.size(); ++i)
    if (!codes[i].ops.empty())
      programs_[code.circuits[i].first] = upload_->add(codes[i].ops);
  upload_->send(stream);
}

bool WideSteps::obtainRegisters() {
  if (!registers_)
    registers_ = Memory::onDeviceIfRoom(size_t{multiprocessors_} * blockThreads_ * laneRegisters_ *
                                            sizeof(Label),
                                        Contents::Secret);
  if (!registers_)
    programs_.clear();
  return registers_.has_value();
}

std::vector<uint32_t> WideSteps::find(const schedule::Batch &batch, std::vector<LaneJob> &jobs) {
  jobs.resize(batch.jobs.size());
  std::vector<uint32_t> stepWarps;
  stepWarps.reserve(batch.steps.size());
  for (const schedule::Step &step : batch.steps) {
    uint64_t lanes = 0;
    uint32_t warps = 0;
    bool suits = step.bundleCount >= leastWarps_;
    for (uint32_t i = step.firstJob; suits && i < step.firstJob + step.jobCount; ++i) {
      const schedule::Job &job = batch.jobs[i];
      const auto program = programs_.find(job.firstGroup);
      suits = program != programs_.end() && job.groupCount != 0 && job.sharesRegisters == 0 &&
              job.storeMode == schedule::StoreMode::Computed;
      if (suits)
        jobs[i] = {program->second, warps};
      warps += (job.lanes + kWarpThreads - 1) / kWarpThreads;
      lanes += job.lanes;
    }
    // Warps that are mostly empty do not count.
    suits = suits && lanes > uint64_t{leastWarps_ - 1} * kWarpThreads;
    stepWarps.push_back(suits && obtainRegisters() ? warps : 0);
  }
  return stepWarps;
}

void WideSteps::launch(const void *kernel, uint32_t tableBytes, const BatchArguments &batch,
                       const schedule::Step &step, List<LaneJob> jobs, uint32_t warps,
                       const Stream &stream) const {
  WideArguments arguments = {batch, jobs, step.firstJob, step.jobCount, warps};
  arguments.batch.workerRegisters = registers_.value().as<Label>();
  arguments.batch.workerLabels = laneRegisters_ * kWarpThreads;
  // Rounds of equal size, since a last one with few warps would only wait for its loads.
  const auto divideUp = [](uint32_t a, uint32_t b) { return (a + b - 1) / b; };
  const uint32_t blockWarps = divideUp(warps, multiprocessors_);
  const uint32_t rounds = divideUp(blockWarps, blockThreads_ / kWarpThreads);
  const uint32_t threads = std::max(divideUp(blockWarps, rounds), kLeastLaneWarps) * kWarpThreads;
  stream.launch(kernel, std::min(multiprocessors_, warps), threads, &arguments, tableBytes);
}

} // namespace wavegate::cuda
