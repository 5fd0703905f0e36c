#pragma once

#include "runtime/garble/chunk.h"
#include "runtime/schedule/walk.h"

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
  void note(const schedule::RunWalker &runs, bool startsStep, uint32_t storeGroups);
  void endJob();
  /// `chunk` has the strips that were noted since the last call.
  void reorder(Chunk &chunk);

private:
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
