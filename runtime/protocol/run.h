#pragma once

#include "runtime/garble/engine.h"
#include "runtime/garble/garbled_job.h"
#include "runtime/protocol/handshake.h"
#include "runtime/protocol/stats.h"
#include "runtime/support/secret.h"

#include <functional>

namespace wavegate::protocol {

using EngineFactory = std::function<std::unique_ptr<garble::Engine>(const garble::Keys &)>;
/// Gets the table bytes done and their total, which may be zero.
using Progress = std::function<void(uint64_t done, uint64_t total)>;

struct RunOptions {
  /// Data connections, up to 32; zero leaves it to the peer, or else to the size of the job, the
  /// round trip and the cores of both sides. Of two wishes the smaller holds.
  unsigned streams = 0;
  /// Called often, from the calling thread, and last with done == total. It may throw to stop
  /// the run.
  Progress progress;
};

struct RunResult {
  SecretBits output; ///< This party's.
  RunStats stats;
};

/// Garbles as Alice or evaluates as Bob, whichever `session.party` is, with fresh keys. `job`
/// is that of the agreed plan and sizes, and `input` has one element for each of the party's input
/// addresses. The engine is made, driven and destroyed by the calling thread.
///
/// On any failure the peer is told that this side gave up, and no thread is left running. After
/// success the link and the session can serve another run.
[[nodiscard]] RunResult runParty(transport::Link &link, const Session &session,
                                 const garble::GarbledJob &job, const SecretBits &input,
                                 const EngineFactory &makeEngine, const RunOptions &options = {});

} // namespace wavegate::protocol
