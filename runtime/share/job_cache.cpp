#include "runtime/share/job_cache.h"

#include "runtime/schedule/layout.h"

namespace wavegate::share {

const Code &JobCache::codeOf(plan::Party party) {
  if (!code_[party])
    code_[party] = assemble(plan_, party);
  return *code_[party];
}

std::shared_ptr<const schedule::Schedule> JobCache::at(const protocol::Sizes &sizes) {
  constexpr size_t kMaxKept = 512;
  if (const auto found = schedules_.find(sizes); found != schedules_.end())
    return found->second;
  auto schedule = std::make_shared<const schedule::Schedule>(
      plan_, sizes, schedule::Tiling{.taskScale = kTaskScale});
  if (schedules_.size() == kMaxKept)
    schedules_.clear();
  return schedules_[sizes] = std::move(schedule);
}

const JobCache::Need &JobCache::needAt(const protocol::Sizes &sizes) {
  if (const auto found = needs_.find(sizes); found != needs_.end())
    return found->second;
  const std::shared_ptr<const schedule::Schedule> schedule = at(sizes);
  Need need{.totals = schedule->totals(), .memoryBytes = schedule->memoryLabels()};
  size_t first = 0;
  for (const schedule::WavefrontLayout &wavefront : schedule->layout().wavefronts) {
    need.wavefronts.push_back(
        loadOf(codeOf(plan::Party::Alice), *schedule, first, wavefront.stages.size()));
    need.ands.add(need.wavefronts.back().ands, 1);
    first += wavefront.stages.size();
  }
  // An address in a list that grew by doubling, and the bit itself, three times.
  constexpr double kBytesForABit = 8 + 3;
  for (const plan::Party party : plan::kParties) {
    need.entryBits[party] = schedule->entryBitCount(party);
    need.outputBits[party] = schedule->outputBitCount(party);
    const schedule::Schedule *own = schedule->ownWork(party);
    need.bytesBesideMemory += kBytesForABit * (need.entryBits[party] + need.outputBits[party]) +
                              (own != nullptr ? own->memoryLabels() / 8.0 : 0);
  }
  return needs_[sizes] = std::move(need);
}

} // namespace wavegate::share
