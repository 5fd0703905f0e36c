#pragma once

#include "runtime/engine/engine.h"
#include "runtime/protocol/handshake.h"
#include "runtime/schedule/schedule.h"
#include "runtime/support/secret.h"

#include <functional>

namespace wavegate::protocol {

using EngineFactory = std::function<std::unique_ptr<engine::Engine>(const engine::Keys &)>;
/// Gets the table bytes done and their total, which may be zero.
using Progress = std::function<void(uint64_t done, uint64_t total)>;

struct RunOptions {
  /// Data connections, up to 32; zero leaves it to the peer, or else to the size of the job and
  /// the cores of both sides. Of two wishes the smaller holds.
  unsigned streams = 0;
  /// Called often, from the calling thread, and last with done == total. It may throw to stop
  /// the run.
  Progress progress;
};

/// Wall-clock seconds. `total` is `setup` + `tables` + `outputs`.
struct RunSeconds {
  double total = 0;
  double setup = 0;       ///< Until the input labels are in the engine.
  double engineStart = 0; ///< Part of `setup`, beside `inputs`.
  double inputs = 0;      ///< Part of `setup`: oblivious transfer and Alice's labels.
  double tables = 0;
  double waitingForLink = 0;   ///< Part of `tables`; a slower peer counts here too.
  double waitingForEngine = 0; ///< Part of `tables`.
  double outputs = 0;
};

/// Counted from the batches that the engine was given.
struct Work {
  uint64_t slots = 0;
  uint64_t slices = 0;
  uint64_t andGates = 0;
  uint64_t tableBytes = 0;
};

struct RunStats {
  std::string device;
  Work work;
  uint64_t labelBytes = 0; ///< See engine::Engine.
  uint64_t bytesSent = 0;  ///< In this run, tables included; see transport::Traffic.
  uint64_t bytesReceived = 0;
  unsigned streams = 0; ///< Zero for a run with no tables.
  RunSeconds seconds;
};

struct RunResult {
  SecretBits output; ///< This party's.
  RunStats stats;
};

/// Garbles as Alice or evaluates as Bob, whichever `session.party` is, with fresh keys. `schedule`
/// is that of the agreed plan and sizes, and `input` has one element for each of the party's input
/// addresses. The engine is made, driven and destroyed by the calling thread.
///
/// On any failure the peer is told that this side gave up, and no thread is left running. After
/// success the link and the session can serve another run.
[[nodiscard]] RunResult runParty(transport::Link &link, const Session &session,
                                 const schedule::Schedule &schedule, const SecretBits &input,
                                 const EngineFactory &makeEngine, const RunOptions &options = {});

} // namespace wavegate::protocol
