// The messages of the control connection, which docs/protocol.md lays out.
#pragma once

#include "runtime/protocol/handshake.h"
#include "runtime/protocol/stats.h"
#include "runtime/transport/wire.h"

#include <initializer_list>

namespace wavegate::protocol {

enum MessageType : transport::MessageType {
  kGreeting = transport::kFirstMessageType,
  kPlan,
  kStart,
  kTransfer,
  kInputLabels,
  kDecoding,
  kOutputLabels,
  kDone,
  kTimeSheet,
  kLoaded,
  kFlips,
  kTableKey,
  kRoster,
  kRound,
};

template <transport::Plain T>
void sendPlain(transport::Link &link, MessageType type, const T &value) {
  link.sendExactly(type, as_bytes(std::span(&value, 1)));
}

template <transport::Plain T>
T receivePlain(transport::Link &link, MessageType type) {
  T value{};
  link.receiveExactly(type, as_writable_bytes(std::span(&value, 1)));
  return value;
}

enum class RunKind : uint32_t { Whole, Preparing, Online, Series };

/// What each side sends at the start of a run.
struct Start {
  /// Fresh for each run. Alice's is also the starting tweak S.
  std::array<uint8_t, 16> random;
  uint32_t wantedStreams; ///< Or zero.
  uint32_t cores;
  uint32_t roundTripMicroseconds; ///< Or zero.
  RunKind kind;
  /// What follows from the plan and the tiling. It must be equal, or one side would wait for ever.
  uint64_t tableBytes;
  uint64_t tileSlices;
  std::array<uint64_t, 2> inputBits; ///< Alice's, then Bob's.
  std::array<uint64_t, 2> outputBits;
  SessionId preparation; ///< Zero unless the run is online.
};

/// How a side spent its time, in microseconds.
struct TimeSheet {
  uint64_t working;    ///< On the tables or on starting its engine, and not waiting for the stream.
  uint64_t streamBusy; ///< The stream had tables of Alice's to send, or room of Bob's to fill.
  uint64_t streamIdle;
};

[[nodiscard]] Busy compareSheets(TimeSheet alice, TimeSheet bob);

/// SHA-256 of a purpose, and of parts that each have their length in front.
[[nodiscard]] SessionId deriveId(std::string_view purpose,
                                 std::initializer_list<std::span<const std::byte>> parts);

/// The number of data connections that both sides arrive at.
[[nodiscard]] unsigned agreeOnStreams(const Start &alice, const Start &bob);

} // namespace wavegate::protocol
