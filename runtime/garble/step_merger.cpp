#include "runtime/garble/step_merger.h"

#include <algorithm>

namespace wavegate::garble {
namespace {

Strip assigningStrip(Strip strip, uint32_t storeGroups) {
  strip.firstGroup += strip.groupCount - storeGroups;
  strip.groupCount = storeGroups;
  strip.gateRows = strip.corrections = 0;
  strip.storeMode = StoreMode::Assigns;
  return strip;
}

} // namespace

void StepMerger::note(const schedule::RunWalker &runs, bool startsStep, uint32_t storeGroups) {
  const schedule::WavefrontLayout &wavefront = runs.wavefront();
  const bool hasTiles = mergesTiles_ && wavefront.tileSlices != 0;
  if (!hasTiles) {
    task_ += startsStep;
    step_ = 1;
  } else {
    const int64_t tile = (runs.clock() - wavefront.slices.low) / wavefront.tileSlices;
    const int64_t taskTiles = wavefront.taskSlices / wavefront.tileSlices;
    const bool isNew = wavefront_ != &wavefront;
    task_ += isNew || tile / taskTiles != tile_ / taskTiles;
    step_ = isNew || tile != tile_ ? 1 : step_ + startsStep;
    tile_ = tile;
  }
  wavefront_ = &wavefront;
  const bool isFree = hasTiles && runs.run().stage->source->pace == plan::Pace::Ahead;
  turns_.push_back({task_, isFree ? 0 : step_, turns_.size(), storeGroups});
}

void StepMerger::endJob() {
  wavefront_ = nullptr;
  if (mergesJobs_)
    task_ = 0;
}

void StepMerger::reorder(Chunk &chunk) {
  strips_.swap(chunk.strips);
  for (size_t i = 0, count = strips_.size(); mergesTiles_ && i < count; ++i) {
    if (strips_[i].storeMode != StoreMode::Corrects)
      continue;
    turns_.push_back({turns_[i].task, 0, strips_.size(), 0});
    strips_.push_back(assigningStrip(strips_[i], turns_[i].storeGroups));
  }
  std::ranges::sort(turns_);
  chunk.strips.clear();
  chunk.steps.clear();
  for (size_t i = 0; i < turns_.size(); ++i) {
    if (i == 0 || turns_[i].task != turns_[i - 1].task || turns_[i].step != turns_[i - 1].step)
      chunk.steps.push_back({static_cast<uint32_t>(i), 0, 0});
    Step &step = chunk.steps.back();
    chunk.strips.emplace_back(strips_[turns_[i].strip]).firstBundle = step.bundleCount;
    ++step.stripCount;
    step.bundleCount += chunk.strips.back().bundleCount();
  }
  turns_.clear();
  task_ = 0;
}

} // namespace wavegate::garble
