#include "runtime/plan/cost.h"

#include "runtime/support/error.h"

#include <algorithm>

namespace wavegate::plan {

Cost &Cost::operator+=(const Cost &other) {
  const auto sum = [](uint64_t a, uint64_t b) -> uint64_t {
    int64_t result = 0;
    if (__builtin_add_overflow(a, b, &result))
      fail(Fault::Input, "the records are too many: their bytes or gates do not fit in 64 bits");
    return result;
  };
  return *this = {
             {sum(bytesSent.alice, other.bytesSent.alice), sum(bytesSent.bob, other.bytesSent.bob)},
             std::max(rounds, other.rounds),
             sum(andGates, other.andGates),
             sum(gateBytes, other.gateBytes)};
}

double Cost::secondsOn(LinkSpeed link) const {
  return 8 * std::max(bytesSent.alice / link.bitsPerSecond.alice,
                      bytesSent.bob / link.bitsPerSecond.bob) +
         rounds * link.roundTripSeconds;
}

} // namespace wavegate::plan
