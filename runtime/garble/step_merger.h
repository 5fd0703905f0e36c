#pragma once

#include "runtime/garble/chunk.h"
#include "runtime/schedule/walk.h"

#include <algorithm>

namespace wavegate::garble {

/// Gives a chunk fewer and wider steps, where its strips do not wait for each other. Strips keep
/// their table rows, so the other party sees no difference.
class StepMerger {
public:
  /// `mergesTiles` is for the garbler: in each task it first assigns the labels on the borders of
  /// the tiles, and then runs the same step of all tiles at once. With `mergesJobs`, jobs that come
  /// one by one start together.
  StepMerger(bool mergesTiles, bool mergesJobs)
      : mergesTiles_(mergesTiles), mergesJobs_(mergesJobs) {}

  /// For each strip, in the order of the tables. `runs` stands at the strip's run.
  void note(const schedule::RunWalker &runs, bool startsStep, uint32_t storeGroups) {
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

  void endJob() {
    wavefront_ = nullptr;
    if (mergesJobs_)
      task_ = 0;
  }

  /// `chunk` has the strips that were noted since the last call.
  void reorder(Chunk &chunk) {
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

private:
  static Strip assigningStrip(Strip strip, uint32_t storeGroups) {
    strip.firstGroup += strip.groupCount - storeGroups;
    strip.groupCount = storeGroups;
    strip.gateRows = strip.corrections = 0;
    strip.storeMode = StoreMode::Assigns;
    return strip;
  }

  struct Turn {
    uint64_t task;
    uint64_t step; ///< 0 for what depends on nothing in the task.
    size_t strip;
    uint32_t storeGroups;
    friend auto operator<=>(const Turn &, const Turn &) = default;
  };

  bool mergesTiles_;
  bool mergesJobs_;
  std::vector<Turn> turns_;
  std::vector<Strip> strips_;
  const schedule::WavefrontLayout *wavefront_ = nullptr;
  int64_t tile_ = 0;
  uint64_t task_ = 0;
  uint64_t step_ = 0;
};

} // namespace wavegate::garble
