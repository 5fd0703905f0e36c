#include "runtime/transport/data_connection.h"

namespace wavegate::transport {
namespace {

/// Far below what AES-GCM allows for one key (RFC 8446, section 5.5); OpenSSL does not count.
constexpr uint64_t kBytesPerKey = 256 << 20;

} // namespace

void DataConnection::send(std::span<const std::byte> bytes) {
  if (sentUnderKey_ >= kBytesPerKey) {
    connection_->updateKey();
    sentUnderKey_ = 0;
  }
  sentUnderKey_ += bytes.size();
  connection_->write(bytes);
  const auto start = Clock::now();
  while (!connection_->flush()) {
    if (std::byte stray{}; connection_->read({&stray, 1}) != 0)
      throw Broken(Broken::Kind::Garbled, "the peer sent data against the stream");
    waitAfter(std::max({start, connection_->lastSent(), connection_->lastReceived()}));
  }
  nextHeartbeat_ = connection_->lastSent() + timing_.heartbeat;
}

void DataConnection::receive(std::span<std::byte> bytes) {
  const auto start = Clock::now();
  while (!bytes.empty()) {
    const size_t count = connection_->read(bytes);
    bytes = bytes.subspan(count);
    // On a slow network the sender's socket stays full for longer than its timeout.
    if (count == 0 || bytes.empty())
      keepAlive();
    if (count == 0)
      waitAfter(std::max(start, connection_->lastReceived()));
  }
}

Clock::time_point DataConnection::keepAlive() {
  if (const auto now = Clock::now(); now >= nextHeartbeat_) {
    if (connection_->backlog() == 0)
      connection_->updateKey();
    nextHeartbeat_ = now + timing_.heartbeat;
  }
  connection_->flush();
  return nextHeartbeat_;
}

void DataConnection::waitAfter(Clock::time_point lastSignOfLife) {
  const auto now = Clock::now();
  const auto deadline = vigil_.deadline(lastSignOfLife);
  if (now >= deadline)
    throw Broken(Broken::Kind::Lost, "nothing has moved for " + formatSeconds(timing_.timeout));
  alarm_.wait(connection_->event(), std::min(deadline, now + timing_.heartbeat));
}

} // namespace wavegate::transport
