#pragma once

#include "runtime/transport/control.h"

namespace wavegate::transport {

/// Blocking transfers, in one direction, on one connection of a Stream. Each throws Broken, or
/// the failure of the link.
///
/// The bytes have no framing that could hold a heartbeat, so both ends send TLS key updates
/// instead. These keep relays from cutting the connection while either party is slow, and tell a
/// slow party from a connection that has stalled.
class DataConnection {
public:
  DataConnection(std::unique_ptr<Connection> connection, Timing timing, const Alarm &alarm)
      : connection_(std::move(connection)), timing_(timing), alarm_(alarm) {}

  /// Returns when the system has taken all of `bytes`.
  void send(std::span<const std::byte> bytes);
  void receive(std::span<std::byte> bytes);
  /// Sends a heartbeat if one is due, and returns when the next will be.
  Clock::time_point keepAlive();

private:
  void waitAfter(Clock::time_point lastSignOfLife);

  std::unique_ptr<Connection> connection_;
  Timing timing_;
  const Alarm &alarm_;
  SilenceTimer silence_{timing_};
  Clock::time_point nextHeartbeat_ = Clock::now() + timing_.heartbeat;
};

} // namespace wavegate::transport
