// One party of a run that is wholly on shares.
#pragma once

#include "runtime/share/sharing.h"

namespace wavegate::share {

/// The first message.
struct Start {
  std::array<uint8_t, 16> random; ///< Fresh for each run.
  uint32_t threads;               ///< That the sender has for gates.
  // The rest must be equal, or one side would wait for ever.
  uint32_t sender; ///< Of the COTs; 0 for Alice.
  uint64_t jobs;
  uint64_t triples;
  uint64_t products;
};

/// The cache outlives the result.
[[nodiscard]] std::unique_ptr<protocol::Player> makePlayer(const protocol::Run &run,
                                                           JobCache &cache, const Options &options);

} // namespace wavegate::share
