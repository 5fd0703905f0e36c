#pragma once

#include "runtime/support/error.h"
#include "runtime/support/secret.h"
#include "runtime/transport/endpoint.h"
#include "runtime/transport/keys.h"

#include <chrono>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>

namespace wavegate::membership {
class Member;
}

namespace wavegate::transport {

struct LinkOptions {
  Identity identity;
  Fingerprint peer;
  /// A peer that is silent for this long is dead. A live one, however busy, sends heartbeats.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  /// How long to wait for the peer to turn up, if not `timeout`.
  std::optional<std::chrono::milliseconds> meetingTimeout;
  /// Gets one line for each connection that a listener drops. Called from any thread, by one at a
  /// time.
  std::function<void(const std::string &)> notice;
  /// A stop request makes every wait fail, in any thread.
  std::stop_token cancel;
  /// If set, each connection starts with a secret handshake. It serves one link.
  std::shared_ptr<membership::Member> member;
  /// If not, the peer may have any key, and there must be a member.
  bool pinsPeer = true;
};

/// Why a party gave up. The peer learns this and nothing more.
enum class Reason : uint8_t {
  Internal,       ///< A bug.
  BadInput,       ///< Its input cannot be read or does not fit the program.
  BadProgram,     ///< The program does not compile, or the plan does not load.
  Usage,          ///< Its options are wrong.
  Machine,        ///< GPU, memory or disk.
  Interrupted,    ///< By its user.
  Disagreement,   ///< The roles, programs or sizes do not match.
  BadPeer,        ///< What it received was wrong, or stopped coming.
  BadPreparation, ///< It is missing, damaged or spent.
  FailedTest,     ///< Of active security.
};

/// An Error whose fault would give the peer the wrong reason.
class ErrorWithReason : public Error {
public:
  ErrorWithReason(const Error &error, Reason reason) : Error(error), reason_(reason) {}
  [[nodiscard]] Reason reason() const { return reason_; }

private:
  Reason reason_;
};

/// The reason that suits an exception. Fault::Input gives BadInput, unless a program was refused.
[[nodiscard]] Reason reasonFor(const std::exception_ptr &failure);

/// Bytes of messages and streams, without heartbeats and the overhead of TLS.
struct Traffic {
  uint64_t sent = 0;
  uint64_t received = 0;

  friend Traffic operator+(Traffic a, Traffic b) {
    return {a.sent + b.sent, a.received + b.received};
  }
  friend Traffic operator-(Traffic a, Traffic b) {
    return {a.sent - b.sent, a.received - b.received};
  }
};

/// The kind of a message. The values below kFirstMessageType are the link's own.
using MessageType = uint8_t;
constexpr MessageType kFirstMessageType = 8;
constexpr size_t kMaxMessageBytes = 1 << 20;
/// The most data connections that one Stream may have.
constexpr unsigned kMaxStreamConnections = 32;

/// An authenticated TLS 1.3 link to the other party: one control connection for messages, and the
/// means to open data connections (see Stream and Duplex). A thread of its own keeps it alive, so
/// it does not survive fork().
///
/// Every failure of the peer or the network is an Error of Fault::Peer. The first one is final:
/// it wakes all threads that wait on the link, and later calls repeat it. Messages that arrived
/// before it are still delivered. One thread may send while another receives.
class Link {
public:
  /// Tries again until the meeting timeout, but fails at once over a wrong key.
  [[nodiscard]] static Link connect(const Endpoint &endpoint, LinkOptions options);
  /// Drops every connection but the peer's, and waits for that until the meeting timeout.
  [[nodiscard]] static Link accept(const Listener &listener, LinkOptions options);

  Link(Link &&other) noexcept;
  Link &operator=(Link &&other) noexcept;
  /// Delivers what was sent, and closes.
  ~Link();

  /// One message of at most kMaxMessageBytes. Blocks only while the peer is megabytes behind.
  void send(MessageType type, std::span<const std::byte> message);
  /// The next message. Fails if it is of another type or longer than `limit`.
  [[nodiscard]] SecretVector<std::byte> receive(MessageType type, size_t limit);

  /// Any number of bytes, which both sides know beforehand, as one or more messages.
  void sendExactly(MessageType type, std::span<const std::byte> bytes);
  void receiveExactly(MessageType type, std::span<std::byte> bytes);
  /// Both of those at once, for when the peer sends too: neither side can stall the other, however
  /// much they send. The peer's lengths are these, crossed.
  void exchange(MessageType type, std::span<const std::byte> sent, std::span<std::byte> received);

  /// Tells the peer that this side stops, and fails the link. Does nothing on a failed link, so
  /// the first reason stands. Any thread may call it, but not a signal handler.
  void giveUp(Reason reason) noexcept;
  /// Gives up for one thread of several: the others' waits throw `cause` too, so it does not matter
  /// which of them is heard first. The peer learns only reasonFor(cause).
  void giveUp(const std::exception_ptr &cause) noexcept;
  /// Throws the link's failure, if it has one.
  void check() const;
  /// Has a stop request once the link has failed, for threads that wait on something else.
  [[nodiscard]] std::stop_token failure() const;

  [[nodiscard]] Traffic traffic() const;
  /// How long the first message took to be answered, on the side that connected; else zero.
  [[nodiscard]] std::chrono::microseconds roundTrip() const;

  struct State;

private:
  friend class Duplex;
  friend class Stream;
  explicit Link(std::unique_ptr<State> state);
  /// Each moves one message's worth from the start of `bytes`, and returns whether more are left.
  bool sendPiece(MessageType type, std::span<const std::byte> &bytes);
  bool receivePiece(MessageType type, std::span<std::byte> &bytes);

  std::unique_ptr<State> state_;
};

} // namespace wavegate::transport
