#pragma once

#include "runtime/membership/introduction.h"
#include "runtime/transport/socket.h"

struct ssl_st;
struct ssl_ctx_st;
struct bio_st;
struct x509_store_ctx_st;

namespace wavegate::transport {

/// TLS 1.3 with this side's key, for a peer who must prove that it has one given key, or
/// a credential, or both.
class TlsContext {
public:
  /// Fails with Fault::Machine if this machine's OpenSSL configuration forbids that.
  TlsContext(const Identity &identity, const std::optional<Fingerprint> &peer,
             std::shared_ptr<membership::Member> member = nullptr);

private:
  friend class Connection;
  std::shared_ptr<ssl_ctx_st> context_;
  Fingerprint own_;
  std::optional<Fingerprint> peer_;
  std::shared_ptr<membership::Member> member_;
};

/// A secret that only the two ends of one connection know.
using Ticket = std::array<uint8_t, 16>;

/// One TLS connection, for one thread at a time. Nothing but close() blocks: the owner polls
/// event() and tries again. Failures throw Broken.
///
/// A TLS record holds 16 KB, so records are gathered on both sides to keep system calls large.
/// OpenSSL's own read-ahead would move the whole rest of its buffer for each record.
class Connection {
public:
  enum class Side { Connector, Listener };

  /// `context` must outlive this.
  Connection(const TlsContext &context, Descriptor socket, Side side);
  Connection(const Connection &) = delete;
  Connection &operator=(const Connection &) = delete;

  /// Advances the handshakes, and returns whether they are over. Follow it with flush().
  bool handshake();
  [[nodiscard]] Ticket ticket() const;

  /// Has OpenSSL wipe what it decrypts, once that is read.
  void wipePlaintext();

  /// Decrypts what has arrived, up to the size of `bytes`, and returns how much that was.
  size_t read(std::span<std::byte> bytes);
  /// Encrypts all of `bytes` into the backlog, under a new key if the last is used up.
  void write(std::span<const std::byte> bytes);
  /// Moves to the next sending key. The peer gets a record that holds no data.
  void updateKey();
  /// Sends what the socket takes of the backlog, and returns whether that was all.
  bool flush();
  [[nodiscard]] size_t backlog() const { return outgoing_.size() - sent_; }

  /// Tells the peer that no more will come.
  void finishSending() const;
  /// Sends the backlog and waits for the peer to close, at most until `deadline`. Closing over
  /// unread bytes would reset the connection and could lose what was sent last.
  void close(Clock::time_point deadline) noexcept;

  /// Happens when read() or flush() can advance.
  [[nodiscard]] pollfd event() const;
  /// When a record last began, or a segment of a long one came. A few bytes within a record do not
  /// count: if its length was altered, heartbeats would take minutes to fill it.
  [[nodiscard]] Clock::time_point lastReceived() const { return lastReceived_; }
  /// When the socket last took bytes.
  [[nodiscard]] Clock::time_point lastSent() const { return lastSent_; }

private:
  friend class TlsContext;
  static int verifyPeer(x509_store_ctx_st *store, void *unused);
  static int readRecords(bio_st *bio, char *bytes, int size);
  static int writeRecords(bio_st *bio, const char *bytes, int size);
  static bio_st *newBio();

  bool introduce(membership::Member &member);
  void exportSecret(std::string_view label, std::span<uint8_t> secret) const;
  bool refill();
  [[nodiscard]] Broken diagnose() const;
  [[noreturn]] void throwFailure();

  const TlsContext &context_;
  Descriptor socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st *)> tls_;
  std::unique_ptr<char[]> incoming_;
  std::span<const char> unread_;
  std::vector<char> outgoing_;
  size_t sent_ = 0;
  uint64_t writtenUnderKey_ = 0;
  bool established_ = false;
  bool starved_ = false;    // OpenSSL stopped for want of bytes.
  std::optional<int> lost_; // An errno value, or zero for the end of the stream.
  std::optional<Fingerprint> wrongKey_;
  std::optional<membership::Introduction> introduction_;
  Clock::time_point lastReceived_ = Clock::now();
  Clock::time_point lastSent_ = Clock::now();
};

} // namespace wavegate::transport
