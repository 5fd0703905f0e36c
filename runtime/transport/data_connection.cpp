#include "runtime/transport/data_connection.h"

#include <algorithm>

namespace wavegate::transport {
namespace {

constexpr size_t kRecordBytes = 16 << 10;
/// Records are encrypted no further ahead of the socket than this, so that they stay in cache.
constexpr size_t kBacklogBytes = 256 << 10;

/// Waking takes up to a tenth of this.
constexpr std::chrono::microseconds kLongestSpin{1000};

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

DataConnection::DataConnection(Link::State &link, uint32_t stream, uint32_t index)
    : timing_(link.timing), alarm_(link.alarm) {
  const Hello hello{.stream = stream, .index = index, .ticket = link.ticket};
  connection_ = (link.connector ? link.connector->openData(hello, timing_.timeout)
                                : link.acceptor->openData(hello, timing_.timeout))
                    .connection;
}

void DataConnection::exchange(std::span<const std::byte> sent, std::span<std::byte> received,
                              bool maySpin) {
  const auto start = Clock::now();
  const auto endOfSpinning = maySpin && isNear_ ? start + kLongestSpin : start;
  for (bool sends = !sent.empty(); sends || !received.empty();) {
    while (!sent.empty() && connection_->backlog() < kBacklogBytes) {
      const std::span record = firstRecord(sent);
      sent = sent.subspan(record.size());
      prefetchPagesTogether(firstRecord(sent));
      connection_->write(record);
    }
    const bool isBlocked = sends && !connection_->flush();
    if (sends)
      nextHeartbeat_ = connection_->lastSent() + timing_.heartbeat;
    sends = isBlocked || !sent.empty();
    const size_t count = receiveSome(received);
    received = received.subspan(count);
    if (count > 0 || (!isBlocked && (sends || received.empty())) || Clock::now() < endOfSpinning)
      continue;

    if (std::byte next{}; received.empty() && !early_ && connection_->read({&next, 1}) != 0)
      early_ = next;
    pollfd event = connection_->event();
    if (early_)
      event.events = POLLOUT;
    const auto now = Clock::now();
    const auto deadline = silence_.deadline(
        std::max({start, connection_->lastReceived(), sends ? connection_->lastSent() : start}));
    if (now >= deadline)
      throw Broken(Broken::Kind::Lost, "nothing has moved for " + formatSeconds(timing_.timeout));
    alarm_.wait(event, std::min(deadline, now + timing_.heartbeat));
    keepAlive();
  }
  isNear_ = Clock::now() - start < kLongestSpin;
  // On a slow network the sender's socket stays full for longer than its timeout.
  keepAlive();
}

size_t DataConnection::receiveSome(std::span<std::byte> bytes) {
  if (bytes.empty())
    return 0;
  if (early_) {
    bytes[0] = *std::exchange(early_, std::nullopt);
    return 1;
  }
  prefetchPagesTogether(firstRecord(bytes));
  return connection_->read(bytes);
}

Clock::time_point DataConnection::keepAlive() {
  if (const auto now = Clock::now(); now >= nextHeartbeat_) {
    if (connection_->backlog() == 0)
      connection_->updateKey();
    nextHeartbeat_ = now + timing_.heartbeat;
    connection_->flush();
  }
  return nextHeartbeat_;
}

} // namespace wavegate::transport
