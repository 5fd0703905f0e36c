#pragma once

#include "runtime/garble/garbled_job.h"

#include <map>

namespace wavegate::garble {

/// The jobs of one plan at many sizes, which have the same code. One thread at a time may use it.
class JobCache {
public:
  using Sizes = std::vector<int64_t>;
  /// What is worth remembering of each job, when there are too many to keep.
  struct Need {
    plan::Cost cost;
    uint64_t slots = 0;
    uint64_t slices = 0;
    uint64_t memoryLabels = 0;
    double bytesBesideLabels = 0;
    uint64_t corrections = 0;
    uint64_t transfers = 0;
    bool isCut = false;
    bool isPortion = false;
    size_t portions = 1;
  };

  /// `plan` has passed plan::verify(), and outlives this and its jobs. The code is made on first
  /// use.
  explicit JobCache(const plan::Plan &plan, const Scheme &scheme = {})
      : plan_(plan), scheme_(scheme) {}

  /// These fail as a GarbledJob's constructor does. Needs are remembered, and so are some jobs.
  /// A portion has its number after its job's sizes.
  [[nodiscard]] std::shared_ptr<const GarbledJob> at(const Sizes &sizes);
  [[nodiscard]] const Need &needAt(const Sizes &sizes);

private:
  const plan::Plan &plan_;
  Scheme scheme_;
  std::shared_ptr<const Assembly> assembly_;
  std::map<Sizes, std::shared_ptr<const GarbledJob>> jobs_;
  std::map<Sizes, Need> needs_;
};

/// What one engine needs to run one or more jobs in groups, whose labels must fit in its memory.
/// The totals are the sums of the needs, and the code lasts as long as `cache`.
[[nodiscard]] Workload
workloadOf(JobCache &cache, size_t jobs,
           const std::function<const std::vector<int64_t> &(size_t)> &sizesOf);

} // namespace wavegate::garble
