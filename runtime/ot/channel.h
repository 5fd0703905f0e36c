#pragma once

#include <cstddef>
#include <span>

namespace wavegate::ot {

/// An ordered, authenticated link to the other party. Each receive() matches one send() of the
/// same length, which both sides know beforehand. Failures are Errors of Fault::Peer.
class Channel {
public:
  virtual ~Channel() = default;

  /// The message is on its way when this returns. Both sides may send at once, so a message of
  /// under 100 bytes on an idle link must not wait for the peer to receive it.
  virtual void send(std::span<const std::byte> message) = 0;
  /// Waits until `message` is filled.
  virtual void receive(std::span<std::byte> message) = 0;
};

} // namespace wavegate::ot
