#include "runtime/protocol/portioned_jobs.h"

#include <algorithm>

namespace wavegate::protocol {

PortionedJobs::PortionedJobs(const Jobs &whole, Protocol &protocol)
    : jobs_{.count = 0, .mostInAGroup = whole.mostInAGroup} {
  for (size_t job = 0; job < whole.count; ++job) {
    const size_t count = protocol.portionsAt(whole.sizesOf(job));
    if (count > 1) {
      Large &large = large_.emplace_back(job, jobs_.count, std::vector(count, whole.sizesOf(job)));
      for (int64_t number = 0; Sizes & sizes : large.portions)
        sizes.push_back(number++);
    }
    jobs_.count += count;
  }
  jobs_.sizesOf = [this, &whole](size_t number) -> const Sizes & {
    const Sizes *portion = portionAt(number);
    return portion != nullptr ? *portion : whole.sizesOf(placeOf(number).job);
  };
  if (!large_.empty())
    jobs_.isPortion = [this](size_t number) { return portionAt(number) != nullptr; };
}

const PortionedJobs::Large *PortionedJobs::largeUpTo(size_t number) const {
  const auto next = std::ranges::upper_bound(large_, number, {}, &Large::first);
  return next == large_.begin() ? nullptr : &*std::prev(next);
}

const Sizes *PortionedJobs::portionAt(size_t number) const {
  const Large *large = largeUpTo(number);
  return large != nullptr && number - large->first < large->portions.size()
             ? &large->portions[number - large->first]
             : nullptr;
}

PortionedJobs::Place PortionedJobs::placeOf(size_t number) const {
  const Large *large = largeUpTo(number);
  if (large == nullptr)
    return {number, true, true};
  const size_t last = large->first + large->portions.size() - 1;
  if (number > last)
    return {large->job + number - last, true, true};
  return {large->job, number == large->first, number == last};
}

} // namespace wavegate::protocol
