// How connections come about, on the side that connects and on the side that listens.
#pragma once

#include "runtime/transport/connection.h"

#include <condition_variable>
#include <list>

namespace wavegate::transport {

/// The first bytes inside TLS: from the connector on every connection, and then from the listener
/// on the control connection. It never changes, so that any two versions get as far as naming
/// their versions.
struct Hello {
  static constexpr std::array<char, 8> kMagic{'w', 'a', 'v', 'e', 'g', 'a', 't', 'e'};

  std::array<char, 8> magic = kMagic;
  uint32_t timeoutMilliseconds = 0;
  /// Streams from the connector count 1, 3, 5, and those to it 2, 4, 6; 0 is the control
  /// connection.
  uint32_t stream = 0;
  uint32_t index = 0; ///< Of a data connection in its stream.
  Ticket ticket{};    ///< On a data connection, that of its link's control connection.
};
static_assert(sizeof(Hello) == 36);

/// A connection that has passed the TLS handshake, with the peer's Hello if it sends one.
struct Arrival {
  std::unique_ptr<Connection> connection;
  Hello hello;
  size_t helloBytes = 0;
  Clock::duration roundTrip{}; ///< Of the connector's Hello.

  /// Reads on, and returns whether the Hello is complete.
  bool readHello();
};

class Connector {
public:
  Connector(Endpoint endpoint, const TlsContext &context, const Alarm &alarm)
      : endpoint_(std::move(endpoint)), context_(context), alarm_(alarm) {}

  /// Each tries until `timeout`, and fails with Fault::Peer.
  [[nodiscard]] Arrival openControl(const Hello &hello, Duration timeout);
  /// To the address of the control connection. Many threads may call it at once.
  [[nodiscard]] Arrival openData(const Hello &hello, Duration timeout) const;

private:
  [[nodiscard]] Arrival open(const Address &address, const Hello &hello,
                             Clock::time_point deadline) const;
  [[nodiscard]] Arrival retry(const char *goal, Duration timeout,
                              const std::function<Arrival(Clock::time_point)> &attempt) const;

  Endpoint endpoint_;
  Address address_;
  const TlsContext &context_;
  const Alarm &alarm_;
};

/// Runs the handshakes of all callers side by side, so that none can hold up another.
class Acceptor {
public:
  Acceptor(Listener listener, const LinkOptions &options, const TlsContext &context,
           const Alarm &alarm)
      : listener_(std::move(listener)), options_(options), context_(context), alarm_(alarm) {}

  /// Each waits until `timeout`, and fails with Fault::Peer.
  [[nodiscard]] Arrival openControl(const Hello &hello, Duration timeout);
  /// The connection whose Hello has this stream, index and ticket. Many threads may call it at
  /// once.
  [[nodiscard]] Arrival openData(const Hello &hello, Duration timeout);

private:
  struct Caller {
    Arrival arrival;
    Endpoint from;
    Clock::time_point deadline;
  };

  [[nodiscard]] Arrival await(std::unique_lock<std::mutex> &lock, const Hello &wanted,
                              const char *goal, Duration timeout);
  /// Waits once for the callers and the listener, with `lock` released meanwhile.
  void poll(std::unique_lock<std::mutex> &lock, const Hello &wanted, Clock::time_point deadline);
  void admitCaller();
  /// Returns whether the caller has to be waited for further.
  bool advance(Caller &caller, bool ready, const Hello &wanted);
  void report(const Caller &caller, const Broken &cause);
  [[nodiscard]] std::string lastDropped() const;

  Listener listener_;
  const LinkOptions &options_;
  const TlsContext &context_;
  const Alarm &alarm_;
  std::mutex mutex_;       // Guards everything below.
  bool isPolling_ = false; // One of the waiting threads polls for all.
  uint64_t polls_ = 0;
  std::condition_variable_any polled_;
  std::list<Caller> callers_;
  std::list<Arrival> arrivals_;
  std::string lastDrop_;
  bool lastDropWasOverKey_ = false;
};

inline bool Arrival::readHello() {
  const std::span bytes = as_writable_bytes(std::span(&hello, 1));
  while (helloBytes < bytes.size()) {
    const size_t count = connection->read(bytes.subspan(helloBytes));
    if (count == 0)
      return false;
    helloBytes += count;
    if (hello.magic != Hello::kMagic)
      throw Broken(Broken::Kind::Garbled, "it is not a Wavegate peer, or only it has a credential");
  }
  return true;
}

} // namespace wavegate::transport
