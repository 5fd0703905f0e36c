// The messages of the control connection, which docs/internals/protocol.md lays out.
#pragma once

#include "runtime/protocol/handshake.h"
#include "runtime/support/block.h"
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
  kMaskKeys,
  kRecordList,
  kJobGroup,
  kChoice,
  kProbe,
  kShareStart,
  kOutputShares,
  kDividedStart,
  kSetTerms,
  kMatches,
  kTestPoint,
  kConfirmation,
  kPadLabels,
};

/// A plan::LinkSpeed as it travels: three binary64 numbers.
using LinkSpeedBits = std::array<uint64_t, 3>;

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

/// Sends `own`, and returns the peer's.
template <transport::Plain T>
T exchangePlain(transport::Link &link, MessageType type, const T &own) {
  sendPlain(link, type, own);
  return receivePlain<T>(link, type);
}

/// Gives up, and fails with Fault::Peer. The peer finds the same difference by itself.
[[noreturn]] void disagree(transport::Link &link, const std::string &difference);

/// Returns what `action` does, or tells the peer that this side gives up. It wipes the stack.
template <typename Action>
auto givingUpOnFailure(transport::Link &link, const Action &action) {
  const StackWiper wiper;
  try {
    return action();
  } catch (...) {
    link.giveUp(transport::reasonFor(std::current_exception()));
    throw;
  }
}

/// Runs the first action on this thread, and each other on one of its own. If any fails, the link
/// gives up, which ends the others' waits; a failed test is then thrown, or else the first failure.
void sideBySide(transport::Link &link, std::span<const std::function<void()>> actions);

/// Of 16 bytes or more.
[[nodiscard]] Block firstBlockOf(std::span<const uint8_t> bytes);

/// SHA-256 of a purpose, and of parts that each have their length in front.
[[nodiscard]] SessionId deriveId(std::string_view purpose,
                                 std::initializer_list<std::span<const std::byte>> parts);

} // namespace wavegate::protocol
