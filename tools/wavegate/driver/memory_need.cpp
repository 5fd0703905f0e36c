#include "tools/wavegate/driver/memory_need.h"

#include "runtime/support/error.h"
#include "runtime/support/memory.h"
#include "tools/wavegate/driver/by_party.h"
#include "tools/wavegate/driver/units.h"

namespace wavegate::driver {
namespace {

/// A label, an address in a list that grew by doubling, and the bit itself, twice.
constexpr double kBytesForInputBit = 16 + 8 + 2;
/// Alice holds two labels for it.
constexpr double kBytesForOutputBit = kBytesForInputBit + 16;
constexpr std::string_view kMemoryRemedy =
    "agree on smaller sizes, and bound the peer's with --max";

} // namespace

void requireMemory(double bytes, std::string_view what) {
  if (const uint64_t spare = spareMemory(); bytes > spare)
    fail(Fault::Machine, "not enough memory: {} need {}, and this machine can spare {}; {}", what,
         formatQuantity(bytes, "B"), formatQuantity(spare, "B"), kMemoryRemedy);
}

double bytesBesideLabels(const plan::Plan &plan, const schedule::Schedule &schedule) {
  const std::span<const int64_t> sizes = schedule.sizes();
  double bytes = 0;
  for (const plan::Field &field : plan.inputs)
    bytes += kBytesForInputBit * field.type.bitCount(sizes);
  for (const plan::Field &field : plan.outputs)
    bytes += kBytesForOutputBit * field.type.bitCount(sizes);
  for (const plan::Party party : kParties) {
    if (const schedule::Schedule *own = schedule.ownWork(party))
      bytes += own->memoryLabels();
    for (const size_t store : plan::derivedStores(plan, party))
      bytes += kBytesForInputBit * schedule.storeLabels(store);
  }
  return bytes;
}

void MemoryWatch::check() {
  const uint64_t spare = spareMemory();
  if (!reserve_)
    reserve_ = spare / 8;
  if (spare < *reserve_)
    fail(Fault::Machine, "not enough memory to compile the program at these sizes; {}",
         kMemoryRemedy);
}

} // namespace wavegate::driver
