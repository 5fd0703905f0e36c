#include "runtime/transport/connection.h"

#include "runtime/support/error.h"
#include "runtime/transport/tls_policy.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cerrno>
#include <cstring>

namespace wavegate::transport {
namespace {

/// Sixteen full records. It stays in a core's cache between the system call and decryption.
constexpr size_t kIncomingBytes = 16 * (SSL3_RT_MAX_PLAIN_LENGTH + 22);

/// Less than a full TCP segment on any route, and more than a few heartbeats.
constexpr ssize_t kSegmentBytes = 256;

/// Far below what AES-GCM allows for one key (RFC 8446, section 5.5); OpenSSL does not count.
constexpr uint64_t kBytesPerKey = 256 << 20;

void require(bool succeeded) {
  if (!succeeded)
    fail(Fault::Machine, "OpenSSL cannot set up TLS 1.3: {}", lastTlsError());
}

Broken lostBy(int cause) {
  const bool closed = cause == 0 || cause == ECONNRESET || cause == EPIPE;
  return {Broken::Kind::Lost, closed ? "the other end closed the connection" : strerror(cause)};
}

} // namespace

TlsContext::TlsContext(const Identity &identity, const std::optional<Fingerprint> &peer,
                       std::shared_ptr<membership::Member> member)
    : context_(newTlsContext(identity)), own_(identity.fingerprint()), peer_(peer),
      member_(std::move(member)) {
  if (!peer_ && !member_)
    throw std::logic_error("nothing would tell the peer from a stranger");
  SSL_CTX_set_cert_verify_callback(context_.get(), Connection::verifyPeer, nullptr);
}

Connection::Connection(const TlsContext &context, Descriptor socket, Side side)
    : context_(context), socket_(std::move(socket)),
      tls_(SSL_new(context.context_.get()), SSL_free),
      incoming_(std::make_unique_for_overwrite<char[]>(kIncomingBytes)) {
  require(tls_ != nullptr);
  BIO *bio = newBio();
  require(bio != nullptr);
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(tls_.get(), bio, bio);
  SSL_set_app_data(tls_.get(), this);
  SSL_set_msg_callback(
      tls_.get(), [](int isSent, int, int type, const void *, size_t, SSL *tls, void *) {
        if (isSent == 0 && type == SSL3_RT_HEADER)
          static_cast<Connection *>(SSL_get_app_data(tls))->lastReceived_ = Clock::now();
      });
  if (side == Side::Connector)
    SSL_set_connect_state(tls_.get());
  else
    SSL_set_accept_state(tls_.get());
}

BIO *Connection::newBio() {
  static const BIO_METHOD *const method = [] {
    BIO_METHOD *result = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "wavegate");
    require(result != nullptr);
    BIO_meth_set_read(result, readRecords);
    BIO_meth_set_write(result, writeRecords);
    BIO_meth_set_ctrl(
        result, [](BIO *, int command, long, void *) -> long { return command == BIO_CTRL_FLUSH; });
    return result;
  }();
  return BIO_new(method);
}

int Connection::verifyPeer(X509_STORE_CTX *store, void * /*unused*/) try {
  const auto *tls =
      static_cast<SSL *>(X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx()));
  auto &self = *static_cast<Connection *>(SSL_get_app_data(tls));
  const EVP_PKEY *key = X509_get0_pubkey(X509_STORE_CTX_get0_cert(store));
  if (key != nullptr && EVP_PKEY_is_a(key, "ED25519")) {
    const Fingerprint found = Fingerprint::of(key);
    if (found == self.context_.peer_.value_or(found))
      return 1;
    self.wrongKey_ = found;
  }
  X509_STORE_CTX_set_error(store, X509_V_ERR_CERT_REJECTED); // Sends "bad certificate".
  return 0;
} catch (const std::exception &) {
  return 0; // Nothing may be thrown through OpenSSL.
}

int Connection::readRecords(BIO *bio, char *bytes, int size) {
  auto &self = *static_cast<Connection *>(BIO_get_data(bio));
  BIO_clear_retry_flags(bio);
  if (self.unread_.empty() && !self.refill()) {
    self.starved_ = !self.lost_;
    if (self.starved_)
      BIO_set_retry_read(bio);
    return -1;
  }
  const size_t count = std::min<size_t>(size, self.unread_.size());
  std::memcpy(bytes, self.unread_.data(), count);
  self.unread_ = self.unread_.subspan(count);
  return static_cast<int>(count);
}

int Connection::writeRecords(BIO *bio, const char *bytes, int size) try {
  auto &outgoing = static_cast<Connection *>(BIO_get_data(bio))->outgoing_;
  outgoing.insert(outgoing.end(), bytes, bytes + size);
  return size;
} catch (const std::bad_alloc &) {
  return -1;
}

bool Connection::refill() {
  const ssize_t count = recv(socket_.get(), incoming_.get(), kIncomingBytes, 0);
  if (count > 0) {
    unread_ = {incoming_.get(), static_cast<size_t>(count)};
    if (count >= kSegmentBytes)
      lastReceived_ = Clock::now();
  } else if (count == 0) {
    lost_ = 0;
  } else if (errno != EAGAIN && errno != EINTR) {
    lost_ = errno;
  }
  return count > 0;
}

Broken Connection::diagnose() const {
  if (wrongKey_)
    return {Broken::Kind::Key,
            fmt::format("its key has the fingerprint {}, but this side expects {}; a peer with "
                        "only a credential shows a new key each time",
                        wrongKey_->format(), context_.peer_.value().format())};
  if (lost_)
    return lostBy(*lost_);
  switch (ERR_GET_REASON(ERR_peek_error())) {
  case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    if (!context_.peer_)
      return {Broken::Kind::Key, "it expects a key, and this side has only a credential"};
    return {Broken::Kind::Key,
            fmt::format("it refused this side's key, which has the fingerprint {}",
                        context_.own_.format())};
  case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
    return {Broken::Kind::Garbled, "it has no key"};
  case SSL_R_NO_SHARED_CIPHER:
  case SSL_R_NO_SUITABLE_KEY_SHARE:
  case SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE:
    return {Broken::Kind::Garbled,
            fmt::format("it is not a Wavegate peer, or the two sides' openssl.cnf allow no cipher "
                        "or group in common (TLS: {})",
                        lastTlsError())};
  default:
    return {Broken::Kind::Garbled, fmt::format("{} (TLS: {})",
                                               established_ ? "bytes were altered on the way"
                                                            : "it is not a Wavegate peer",
                                               lastTlsError())};
  }
}

void Connection::throwFailure() {
  const Broken broken = diagnose();
  ERR_clear_error();
  // The backlog now ends with an alert, from which the other end learns the cause.
  send(socket_.get(), outgoing_.data() + sent_, backlog(), MSG_NOSIGNAL);
  sent_ = outgoing_.size();
  throw Broken(broken);
}

bool Connection::handshake() {
  starved_ = false;
  established_ = established_ || SSL_do_handshake(tls_.get()) == 1;
  if (!established_ && !starved_)
    throwFailure();
  return established_ && (!context_.member_ || introduce(*context_.member_));
}

bool Connection::introduce(membership::Member &member) {
  using State = membership::Introduction::State;
  if (!introduction_) {
    membership::Binding binding;
    exportSecret("EXPORTER-Channel-Binding", binding);
    introduction_.emplace(member, SSL_is_server(tls_.get()) == 0, binding);
  }
  while (true) {
    const std::vector<uint8_t> outgoing = introduction_->takeOutgoing();
    write(as_bytes(std::span(outgoing)));
    if (introduction_->state() == State::Met)
      return true;
    if (introduction_->state() == State::Refused) {
      flush();
      // Another try may find both clocks in one month.
      throw Broken(
          member.isNearMonthsEnd() ? Broken::Kind::Lost : Broken::Kind::Key,
          fmt::format(
              "the secret handshake failed: it is no member in the role '{}', is revoked, or "
              "does not accept this side's credential",
              member.peerRole()));
    }
    const size_t count = read(as_writable_bytes(introduction_->room()));
    if (count == 0)
      return false;
    introduction_->received(count);
  }
}

void Connection::exportSecret(std::string_view label, std::span<uint8_t> secret) const {
  require(SSL_export_keying_material(tls_.get(), secret.data(), secret.size(), label.data(),
                                     label.size(), nullptr, 0, 0) == 1);
}

Ticket Connection::ticket() const {
  Ticket result;
  exportSecret("EXPERIMENTAL wavegate ticket", result);
  return result;
}

void Connection::wipePlaintext() { SSL_set_options(tls_.get(), SSL_OP_CLEANSE_PLAINTEXT); }

size_t Connection::read(std::span<std::byte> bytes) {
  size_t count = 0;
  starved_ = false;
  if (SSL_read_ex(tls_.get(), bytes.data(), bytes.size(), &count) == 1)
    return count;
  if (!starved_)
    throwFailure();
  return 0;
}

void Connection::write(std::span<const std::byte> bytes) {
  if (writtenUnderKey_ >= kBytesPerKey)
    updateKey();
  writtenUnderKey_ += bytes.size();
  size_t count = 0;
  if (!bytes.empty() && SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count) != 1)
    throwFailure();
}

void Connection::updateKey() {
  if (SSL_key_update(tls_.get(), SSL_KEY_UPDATE_NOT_REQUESTED) != 1 ||
      SSL_do_handshake(tls_.get()) != 1)
    throwFailure();
  writtenUnderKey_ = 0;
}

bool Connection::flush() {
  if (backlog() > 0) {
    const ssize_t count = send(socket_.get(), outgoing_.data() + sent_, backlog(), MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
      throw lostBy(errno);
    if (count > 0) {
      sent_ += count;
      lastSent_ = Clock::now();
    }
  }
  // A backlog that never empties must not grow for ever, nor be moved for every few bytes.
  if (sent_ >= 4 * backlog()) {
    outgoing_.erase(outgoing_.begin(), outgoing_.begin() + sent_);
    sent_ = 0;
  }
  return backlog() == 0;
}

void Connection::finishSending() const { shutdown(socket_.get(), SHUT_WR); }

void Connection::close(Clock::time_point deadline) noexcept try {
  while (!lost_ && Clock::now() < deadline) {
    if (flush())
      finishSending();
    pollfd ready = event();
    pollUntil({&ready, 1}, deadline);
    refill();
  }
} catch (const std::exception &) {
  return; // The peer is gone, so there is nobody to deliver to.
}

pollfd Connection::event() const {
  return {socket_.get(), static_cast<short>(backlog() > 0 ? POLLIN | POLLOUT : POLLIN), 0};
}

} // namespace wavegate::transport
