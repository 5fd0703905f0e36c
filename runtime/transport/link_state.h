#pragma once

#include "runtime/transport/arrival.h"
#include "runtime/transport/control.h"

#include <atomic>

namespace wavegate::transport {

/// What a Link and its data connections share.
struct Link::State {
  explicit State(LinkOptions given);

  /// Opens the control connection, through whichever of the two ways is set.
  void meet();
  /// Fails the link with an Error of Fault::Peer, and throws that.
  [[noreturn]] void reject(const std::string &message);
  /// Fails the link over a data connection.
  void lose(const Broken &broken);
  /// The Hello::stream of a new stream, which the peer gives to its end too.
  uint32_t nextStream(bool isFromConnector) {
    return 2 * ++streamCounts[isFromConnector] - isFromConnector;
  }

  const LinkOptions options;
  const TlsContext context;
  Alarm alarm;
  const std::stop_callback<std::function<void()>> onCancel;
  std::optional<Connector> connector;
  std::optional<Acceptor> acceptor;
  Timing timing{};
  Ticket ticket{};
  Clock::duration roundTrip{};
  std::array<uint32_t, 2> streamCounts{}; ///< From the listener, and from the connector.
  std::atomic<uint64_t> sent = 0;
  std::atomic<uint64_t> received = 0;
  std::optional<Control> control;
};

} // namespace wavegate::transport
