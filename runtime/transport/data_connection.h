#pragma once

#include "runtime/transport/link_state.h"

namespace wavegate::transport {

/// Blocking transfers on one connection of a Stream or a Duplex. Each throws Broken, or the failure
/// of the link.
///
/// The bytes have no framing that could hold a heartbeat, so both ends send TLS key updates
/// instead. These keep relays from cutting the connection while either party is slow, and tell a
/// slow party from a connection that has stalled.
class DataConnection {
public:
  /// Waits until the peer opens its end, with the same numbers.
  DataConnection(Link::State &link, uint32_t stream, uint32_t index);

  /// Returns when the system has taken all of `sent`, and `received` is full.
  /// With `maySpin`, it does not sleep while the answer is likely to come sooner than it would
  /// wake.
  void exchange(std::span<const std::byte> sent, std::span<std::byte> received,
                bool maySpin = false);
  /// Sends a heartbeat if one is due, and returns when the next will be.
  Clock::time_point keepAlive();

private:
  /// Returns how many of `bytes` it has filled.
  size_t receiveSome(std::span<std::byte> bytes);

  std::unique_ptr<Connection> connection_;
  Timing timing_;
  const Alarm &alarm_;
  SilenceTimer silence_{timing_};
  Clock::time_point nextHeartbeat_ = Clock::now() + timing_.heartbeat;
  bool isNear_ = true;             ///< The last exchange was brief.
  std::optional<std::byte> early_; ///< It came while this side was listening for heartbeats.
};

} // namespace wavegate::transport
