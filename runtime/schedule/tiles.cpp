#include "runtime/schedule/tiles.h"

#include <algorithm>

namespace wavegate::schedule {
namespace {

Job assigningJob(Job job, uint32_t storeGroups) {
  job.firstGroup += job.groupCount - storeGroups;
  job.groupCount = storeGroups;
  job.gateRows = job.corrections = 0;
  job.storeMode = StoreMode::Assigns;
  return job;
}

} // namespace

void TileMerger::note(const WavefrontLayout &wavefront, const Run &run, int64_t clock,
                      bool startsStep) {
  if (wavefront.tileSlices == 0) {
    task_ += startsStep;
    step_ = 1;
  } else {
    const int64_t tile = (clock - wavefront.slices.low) / wavefront.tileSlices;
    const int64_t taskTiles = wavefront.taskSlices / wavefront.tileSlices;
    const bool isNew = wavefront_ != &wavefront;
    task_ += isNew || tile / taskTiles != tile_ / taskTiles;
    step_ = isNew || tile != tile_ ? 1 : step_ + startsStep;
    tile_ = tile;
  }
  wavefront_ = &wavefront;
  const bool isFree = wavefront.tileSlices != 0 && run.stage->source->pace == plan::Pace::Ahead;
  turns_.push_back({task_, isFree ? 0 : step_, turns_.size(), run.slots->program.storeGroups});
}

void TileMerger::reorder(Batch &batch) {
  jobs_.swap(batch.jobs);
  for (size_t i = 0, count = jobs_.size(); i < count; ++i) {
    if (jobs_[i].storeMode != StoreMode::Corrects)
      continue;
    turns_.push_back({turns_[i].task, 0, jobs_.size(), 0});
    jobs_.push_back(assigningJob(jobs_[i], turns_[i].storeGroups));
  }
  std::ranges::sort(turns_);
  batch.jobs.clear();
  batch.steps.clear();
  for (size_t i = 0; i < turns_.size(); ++i) {
    if (i == 0 || turns_[i].task != turns_[i - 1].task || turns_[i].step != turns_[i - 1].step)
      batch.steps.push_back({static_cast<uint32_t>(i), 0, 0});
    Step &step = batch.steps.back();
    batch.jobs.emplace_back(jobs_[turns_[i].job]).firstBundle = step.bundleCount;
    ++step.jobCount;
    step.bundleCount += batch.jobs.back().bundleCount();
  }
  turns_.clear();
}

} // namespace wavegate::schedule
