#include "runtime/garble/job_cache.h"

#include "runtime/support/error.h"

namespace wavegate::garble {
namespace {

double bytesBesideLabels(const schedule::Schedule &schedule) {
  // A label, its address twice, and the bit itself, twice.
  constexpr double kBytesForEntryBit = 16 + 8 + 2;
  // An output that comes back is checked against a second label.
  constexpr double kBytesForOutputBit = kBytesForEntryBit + 16;
  double bytes = schedule.bytesOfValues();
  for (const plan::Party party : plan::kParties)
    bytes += kBytesForEntryBit * schedule.entryBitCount(party) +
             kBytesForOutputBit * schedule.outputBitCount(party);
  return bytes;
}

} // namespace

std::shared_ptr<const GarbledJob> JobCache::at(const Sizes &sizes) {
  constexpr size_t kMaxKept = 512;
  if (const auto found = jobs_.find(sizes); found != jobs_.end())
    return found->second;
  if (!assembly_)
    assembly_ = std::make_shared<const Assembly>(plan_, scheme_);
  auto job =
      sizes.size() > plan_.sizes.size()
          ? std::make_shared<const GarbledJob>(at({sizes.begin(), sizes.end() - 1}), sizes.back())
          : std::make_shared<const GarbledJob>(assembly_, sizes);
  if (jobs_.size() == kMaxKept)
    jobs_.clear();
  return jobs_[sizes] = std::move(job);
}

const JobCache::Need &JobCache::needAt(const Sizes &sizes) {
  if (const auto found = needs_.find(sizes); found != needs_.end())
    return found->second;
  const std::shared_ptr<const GarbledJob> job = at(sizes);
  return needs_[sizes] = {job->cost(),
                          job->totals().slots,
                          job->totals().slices,
                          job->schedule().memoryLabels(),
                          bytesBesideLabels(job->schedule()),
                          job->totals().corrections,
                          job->transfers(),
                          job->isCut(),
                          job->schedule().isPortion(),
                          job->schedule().portionCount()};
}

Workload workloadOf(JobCache &cache, size_t jobs,
                    const std::function<const std::vector<int64_t> &(size_t)> &sizesOf) {
  // 512 MiB, unless one job needs more.
  constexpr uint64_t kGroupLabels = 1 << 25;
  const Workload first = cache.at(sizesOf(0))->workload();
  Workload work{first.code, first.capacity};
  uint64_t largest = 0;
  for (size_t job = 0; job < jobs; ++job) {
    const JobCache::Need &need = cache.needAt(sizesOf(job));
    if (need.cost.gateBytes > INT64_MAX - work.totals.tableBytes)
      fail(Fault::Input,
           "the records are too many: the bytes of their tables do not fit in 64 bits");
    work.totals.slots += need.slots;
    work.totals.slices += need.slices;
    work.totals.andGates += need.cost.andGates;
    work.totals.corrections += need.corrections;
    work.totals.tableBytes += need.cost.gateBytes;
    work.memoryLabels += need.isPortion ? 0 : need.memoryLabels;
    largest = std::max(largest, need.memoryLabels);
  }
  work.memoryLabels = std::max(largest, std::min(work.memoryLabels, kGroupLabels));
  return work;
}

} // namespace wavegate::garble
