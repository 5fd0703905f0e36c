// The first and the last message of a garbled run, and what both sides conclude from them.
#pragma once

#include "runtime/protocol/messages.h"
#include "runtime/protocol/stats.h"
#include "runtime/transport/stream.h"

namespace wavegate::garble {

enum class RunKind : uint32_t { Live, Preparing, Prepared };

struct Start {
  /// Fresh for each run. The garbler's is also the starting tweak S.
  std::array<uint8_t, 16> random;
  transport::StreamWish streams;
  RunKind kind;
  uint32_t garbler;   ///< 0 for Alice.
  uint32_t firstPair; ///< The first job of a preparation that this side has not spent.
  // The rest must be equal, or one side would wait for ever.
  uint64_t jobs;
  uint64_t tileSlices;
  uint64_t tableBytes;
  std::array<uint64_t, 2> bytesSent; ///< By the garbler and by the evaluator, for all jobs.
  protocol::SessionId preparation;   ///< Zero unless the run is prepared.
};

/// Why the two sides cannot run together, or nothing.
[[nodiscard]] std::optional<std::string> differenceOf(const Start &own, const Start &peer);

/// How a side spent its time, in microseconds.
struct TimeSheet {
  uint64_t working;    ///< On the tables or on starting its engine, and not waiting for the stream.
  uint64_t streamBusy; ///< The stream had the garbler's tables to send, or the evaluator's room.
  uint64_t streamIdle;
};

[[nodiscard]] protocol::Busy compareSheets(TimeSheet garbler, TimeSheet evaluator);

} // namespace wavegate::garble
