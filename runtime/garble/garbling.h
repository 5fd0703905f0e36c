// Garbled circuits as a protocol. docs/internals/protocol.md has its messages.
#pragma once

#include "runtime/device/choice.h"
#include "runtime/garble/job_cache.h"
#include "runtime/garble/partner.h"
#include "runtime/protocol/protocol.h"
#include "runtime/storage/draft.h"
#include "runtime/storage/preparation.h"

namespace wavegate::garble {

struct Options {
  /// For a draft or a preparation, it must garble before the inputs.
  Scheme scheme;
  /// The engine is made, driven and destroyed by the thread that runs the jobs.
  EngineFactory makeEngine;
  /// Fails unless the host can spare these bytes, and those of the labels if it is to hold them.
  std::function<void(double bytes, double labelBytes)> requireRoom;
  /// Data connections, up to 32; zero leaves it to the peer, or else to the size of the run, the
  /// round trip and the cores of both sides. Of two wishes the smaller holds.
  unsigned streams = 0;
  /// If set, the tables and each side's secrets are stored, and the evaluator makes no engine.
  storage::Draft *draft = nullptr;
  /// If set, the jobs spend it, and the garbler makes no engine.
  storage::Preparation *preparation = nullptr;
  /// For a scheme with a division, in a live run. It outlives the player.
  Partner *partner = nullptr;
  /// The peer may cheat, so silent OT is off; and a second garbling takes half of the cores.
  bool isOfDualExecution = false;
};

/// TCP, TLS, the hello, the greeting, the plan, the start, the transfers, their check, the outputs.
constexpr uint64_t kRoundsOfRun = 9;

/// `plan` has passed plan::verify(), and outlives the result.
[[nodiscard]] std::unique_ptr<protocol::Protocol> makeProtocol(const plan::Plan &plan,
                                                               Options options);

/// As those of the protocol, for the jobs of a cache.
[[nodiscard]] plan::Cost costOf(JobCache &cache, const protocol::Jobs &jobs);
void requireRoom(JobCache &cache, const protocol::Jobs &jobs, const Options &options);

/// On the chosen device's back end, as one of so many engines that share its threads. The code must
/// outlive the engine.
[[nodiscard]] std::unique_ptr<Engine> makeEngine(const device::Choice *device, unsigned engines,
                                                 const Workload &work, const Keys &keys);

/// How long the ciphers or the CPUs' gates take for so many bytes in a live run.
[[nodiscard]] double secondsOfTables(double bytes, const protocol::Setting &setting);

/// Adds to the cost of some jobs, of which `job` is one, their transfers and what a live run
/// costs once.
[[nodiscard]] plan::Cost costOfRun(const GarbledJob &job, const plan::Cost &ofJobs,
                                   uint64_t transfersOfOthers = 0);

} // namespace wavegate::garble
