// The messages of the control connection, which docs/protocol.md lays out.
#pragma once

#include "runtime/protocol/handshake.h"

#include <initializer_list>

namespace wavegate::protocol {

/// In the order in which they are sent.
enum MessageType : transport::MessageType {
  kGreeting = transport::kFirstMessageType,
  kPlan,
  kStart,
  kTransfer,
  kInputLabels,
  kDecoding,
  kOutputLabels,
  kDone,
};

/// What each side sends at the start of a run.
struct Start {
  /// Fresh for each run. Alice's is also the starting tweak S.
  std::array<uint8_t, 16> random;
  uint32_t wantedStreams; ///< Or zero.
  uint32_t cores;
  /// What follows from the plan and the tiling. It must be equal, or one side would wait for ever.
  uint64_t tableBytes;
  uint64_t tileSlices;
  std::array<uint64_t, 2> inputBits; ///< Alice's, then Bob's.
  std::array<uint64_t, 2> outputBits;
};

/// SHA-256 of a purpose, and of parts that each have their length in front.
[[nodiscard]] SessionId deriveId(std::string_view purpose,
                                 std::initializer_list<std::span<const std::byte>> parts);

/// The number of data connections that both sides arrive at.
[[nodiscard]] unsigned agreeOnStreams(const Start &alice, const Start &bob);

} // namespace wavegate::protocol
