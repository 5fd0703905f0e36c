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
  auto schedule =
      sizes.size() > plan_.sizes.size()
          ? std::make_shared<const schedule::Schedule>(at({sizes.begin(), sizes.end() - 1}),
                                                       sizes.back())
          : std::make_shared<const schedule::Schedule>(
                plan_, sizes,
                schedule::Tiling{.taskScale = kTaskScale, .portionLabels = portionLabels_});
  if (schedules_.size() == kMaxKept)
    schedules_.clear();
  return schedules_[sizes] = std::move(schedule);
}

const JobCache::Need &JobCache::needAt(const protocol::Sizes &sizes) {
  if (const auto found = needs_.find(sizes); found != needs_.end())
    return found->second;
  const std::shared_ptr<const schedule::Schedule> schedule = at(sizes);
  Need need{.totals = schedule->totals(),
            .memoryBytes = schedule->memoryLabels(),
            .bytesOfValues = schedule->bytesOfValues(),
            .portions = schedule->portionCount()};
  size_t first = 0;
  for (const schedule::WavefrontLayout &wavefront : schedule->layout().wavefronts) {
    need.wavefronts.push_back(
        loadOf(codeOf(plan::Party::Alice), *schedule, first, wavefront.stages.size()));
    need.ands.add(need.wavefronts.back().ands, 1);
    first += wavefront.stages.size();
  }
  // An address, and the bit itself, three times.
  constexpr double kBytesForABit = 4 + 3;
  for (const plan::Party party : plan::kParties) {
    need.entryBits[party] = schedule->entryBitCount(party);
    need.outputBits[party] = schedule->outputBitCount(party);
    need.bytesBesideMemory += kBytesForABit * (need.entryBits[party] + need.outputBits[party]);
  }
  return needs_[sizes] = std::move(need);
}

} // namespace wavegate::share
