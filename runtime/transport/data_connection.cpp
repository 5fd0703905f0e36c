#include "runtime/transport/data_connection.h"

namespace wavegate::transport {
namespace {

constexpr size_t kRecordBytes = 16 << 10;

std::span<const std::byte> firstRecord(std::span<const std::byte> bytes) {
  return bytes.first(std::min(bytes.size(), kRecordBytes));
}

/// A GPU's buffers are in no cache, and OpenSSL would wait for them one page after another.
void prefetchPagesTogether(std::span<const std::byte> bytes) {
  constexpr size_t kPageBytes = 4096;
  constexpr size_t kLineBytes = 64;
  for (size_t line = 0; line < kPageBytes; line += kLineBytes)
    for (size_t at = line; at < bytes.size(); at += kPageBytes)
      __builtin_prefetch(&bytes[at], 0, 2);
}

} // namespace

void DataConnection::send(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::span record = firstRecord(bytes);
    bytes = bytes.subspan(record.size());
    prefetchPagesTogether(firstRecord(bytes));
    connection_->write(record);
  }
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
    prefetchPagesTogether(firstRecord(bytes));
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
  const auto deadline = silence_.deadline(lastSignOfLife);
  if (now >= deadline)
    throw Broken(Broken::Kind::Lost, "nothing has moved for " + formatSeconds(timing_.timeout));
  alarm_.wait(connection_->event(), std::min(deadline, now + timing_.heartbeat));
}

} // namespace wavegate::transport
