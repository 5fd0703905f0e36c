#pragma once

#include "runtime/schedule/walk.h"

namespace wavegate::schedule {

/// Puts a batch into Alice's order under the cross-slice schedule. In each task she first assigns
/// the labels on the borders of its tiles, and then runs the same step of all its tiles at once.
/// Jobs keep their table rows, so Bob sees no difference.
class TileMerger {
public:
  /// For each job, in the order of the wavefront.
  void note(const WavefrontLayout &wavefront, const Run &run, int64_t clock, bool startsStep);
  /// `batch` has the jobs that were noted since the last call.
  void reorder(Batch &batch);

private:
  struct Turn {
    uint64_t task;
    uint64_t step; ///< 0 for what depends on nothing in the task.
    size_t job;
    uint32_t storeGroups;
    friend auto operator<=>(const Turn &, const Turn &) = default;
  };

  std::vector<Turn> turns_;
  std::vector<Job> jobs_;
  const WavefrontLayout *wavefront_ = nullptr;
  int64_t tile_ = 0;
  uint64_t task_ = 0;
  uint64_t step_ = 0;
};

} // namespace wavegate::schedule
