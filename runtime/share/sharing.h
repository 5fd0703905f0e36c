// Secret sharing as a protocol. docs/internals/sharing.md describes it.
#pragma once

#include "runtime/device/choice.h"
#include "runtime/share/job_cache.h"
#include "runtime/share/strand.h"

namespace wavegate::share {

struct Options {
  /// Makes the triples. It is used only once the protocol checks its room or plays.
  const device::Choice *device = nullptr;
  plan::Party sender = plan::Party::Alice; ///< Of the COTs, and so the one with an offset.
  uint64_t strandWords = kStrandWords;
  uint64_t portionLabels = kPortionLabels;
};

/// `plan` has passed plan::verify(), and outlives the result.
[[nodiscard]] std::unique_ptr<protocol::Protocol> makeProtocol(const plan::Plan &plan,
                                                               const Options &options);

} // namespace wavegate::share
