#include "runtime/schedule/round.h"

#include "runtime/schedule/layout.h"
#include "runtime/support/error.h"

#include <stdexcept>

namespace wavegate::schedule {

void Round::add(std::shared_ptr<const Schedule> schedule) {
  if (schedule->tiling().slices != 0 || memoryLabels_ + schedule->memoryLabels() > UINT32_MAX ||
      (!members_.empty() && &schedule->code() != &members_[0].schedule->code()))
    throw std::invalid_argument("a schedule does not suit its round");
  // Below 2^63, so that both tweaks of a gate fit in 64 bits.
  if (schedule->gateNumbers() > INT64_MAX - endGate_)
    fail(Fault::Input,
         "the records are too many: the count of their gates does not fit in 64 bits");
  const Schedule &added = *schedule;
  members_.push_back({std::move(schedule), static_cast<uint32_t>(memoryLabels_), endGate_});
  memoryLabels_ += added.memoryLabels();
  tableBytes_ += added.totals().tableBytes;
  endGate_ += added.gateNumbers();
}

std::vector<uint32_t> Round::gather(AddressesOf addressesOf, plan::Party party) const {
  std::vector<uint32_t> all;
  for (const Member &member : members_)
    for (const uint32_t address : (*member.schedule.*addressesOf)(party))
      all.push_back(member.firstLabel + address);
  return all;
}

std::vector<uint32_t> Round::entryAddresses(plan::Party party) const {
  return gather(&Schedule::entryAddresses, party);
}

std::vector<uint32_t> Round::outputAddresses(plan::Party party) const {
  return gather(&Schedule::outputAddresses, party);
}

std::unique_ptr<BatchStream> Round::batches(uint64_t maxRows) const {
  std::vector<Placement> placements;
  placements.reserve(members_.size());
  for (const Member &member : members_)
    placements.push_back({member.schedule->layout_.get(), member.firstLabel, member.firstGate});
  return makeBatchStream(placements, maxRows, plan::Party::Bob);
}

} // namespace wavegate::schedule
