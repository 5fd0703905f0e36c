#include "runtime/garble/job_group.h"

#include "runtime/support/error.h"

#include <stdexcept>

namespace wavegate::garble {

void JobGroup::add(std::shared_ptr<const GarbledJob> job) {
  if (memoryLabels_ + job->schedule().memoryLabels() > UINT32_MAX ||
      (!jobs_.empty() && &job->code() != &jobs_[0]->code()))
    throw std::invalid_argument("a job does not suit its group");
  // Below 2^63, so that both tweaks of a gate fit in 64 bits.
  if (job->gateNumbers() > INT64_MAX - endGate_)
    fail(Fault::Input,
         "the records are too many: the count of their gates does not fit in 64 bits");
  placements_.push_back({job.get(), static_cast<uint32_t>(memoryLabels_), endGate_});
  memoryLabels_ += job->schedule().memoryLabels();
  tableBytes_ += job->tableBytes();
  endGate_ += job->gateNumbers();
  jobs_.push_back(std::move(job));
}

std::vector<uint32_t> JobGroup::gather(AddressesOf addressesOf, plan::Party party) const {
  if (size() == 1)
    return (jobs_[0]->schedule().*addressesOf)(party);
  std::vector<uint32_t> all;
  for (const Placement &placement : placements_)
    for (const uint32_t address : (placement.job->schedule().*addressesOf)(party))
      all.push_back(placement.firstLabel + address);
  return all;
}

} // namespace wavegate::garble
