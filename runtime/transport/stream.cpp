#include "runtime/transport/stream.h"

#include "runtime/transport/data_connection.h"

#include <algorithm>
#include <cassert>

namespace wavegate::transport {
namespace {

/// A connection moves this in some 10 ms, which repays its handshake.
constexpr uint64_t kBytesWorthAStream = 16 << 20;
constexpr uint64_t kMaxDefaultStreams = 16;
/// Linux lets a connection have 3 to 4 MB under way, so 10 Gb/s takes one for each 3 ms.
constexpr uint64_t kWindowBytes = 3'000'000;
constexpr uint64_t kRoundTripMicrosecondsAStream = 3000;

} // namespace

unsigned agreeOnConnections(const StreamWish &one, const StreamWish &other, uint64_t totalBytes) {
  const auto [low, high] = std::minmax(one.connections, other.connections);
  if (high != 0)
    return std::min(low != 0 ? low : high, kMaxStreamConnections);
  // Half the cores: the rest are for the engine, or for the peer on the same machine.
  const uint64_t byCores = std::min(one.cores, other.cores) / 2;
  const uint64_t forCiphers =
      std::min({totalBytes / kBytesWorthAStream, byCores, kMaxDefaultStreams});
  const uint64_t roundTrip = std::max(one.roundTripMicroseconds, other.roundTripMicroseconds);
  const uint64_t forDistance =
      std::min(totalBytes / kWindowBytes, roundTrip / kRoundTripMicrosecondsAStream);
  return std::clamp<uint64_t>(std::max(forCiphers, forDistance), 1, kMaxStreamConnections);
}

class Stream::Workers {
public:
  Workers(Link::State &link, Direction direction, unsigned connections, uint64_t totalBytes)
      : link_(link), direction_(direction), total_(totalBytes) {
    number_ = link.nextStream((direction == Direction::Send) == link.connector.has_value());
    for (uint64_t start = 0; start < total_ && positions_.size() < connections;
         start += kStripeBytes)
      positions_.push_back(start);
    connections_.resize(positions_.size());
  }

  ~Workers() {
    if (completed() < total_)
      link_.alarm.raise("this side left a stream unfinished", Reason::Internal);
    for (std::thread &thread : threads_)
      thread.join();
  }

  void start() {
    try {
      for (unsigned index = 0; index < count(); ++index)
        threads_.emplace_back([this, index] {
          const StackWiper wiper; // A thread starts with its maker's registers.
          work(index);
        });
    } catch (const std::system_error &error) {
      fail(Fault::Machine, "cannot start a thread: {}", error.what());
    }
  }

  uint64_t post(std::span<std::byte> bytes) {
    assert(bytes.size() <= total_ - posted_);
    if (!bytes.empty()) {
      std::unique_lock lock(mutex_);
      while (!buffers_.empty() && buffers_.front().end() <= completedLocked())
        buffers_.pop_front();
      if (completedLocked() >= posted_)
        busySince_ = Clock::now();
      buffers_.push_back({posted_, bytes});
      posted_ += bytes.size();
      lock.unlock();
      bufferPosted_.notify_all();
    }
    return posted_;
  }

  void wait(uint64_t offset) {
    assert(offset <= posted_);
    std::unique_lock lock(mutex_);
    awaited_ = offset;
    if (!offsetReached_.wait(lock, link_.alarm.token(),
                             [&] { return completedLocked() >= offset; }))
      link_.alarm.check();
  }

  [[nodiscard]] uint64_t completed() {
    const std::lock_guard lock(mutex_);
    return completedLocked();
  }

  [[nodiscard]] double busySeconds() {
    const std::lock_guard lock(mutex_);
    return std::chrono::duration<double>(busy_).count();
  }

  [[nodiscard]] unsigned count() const { return positions_.size(); }

private:
  struct Buffer {
    uint64_t offset;
    std::span<std::byte> bytes;
    [[nodiscard]] uint64_t end() const { return offset + bytes.size(); }
  };

  [[nodiscard]] uint64_t completedLocked() const {
    return positions_.empty() ? 0 : *std::min_element(positions_.begin(), positions_.end());
  }

  [[gnu::noinline]] void work(unsigned index) noexcept {
    try {
      // Kept open until the stream is destroyed: the system may still be sending from it.
      DataConnection &connection = connections_[index].emplace(link_, number_, index);
      for (uint64_t position = index * kStripeBytes; position < total_;) {
        const std::span<std::byte> piece = awaitPiece(position, connection);
        if (direction_ == Direction::Send)
          connection.exchange(piece, {});
        else
          connection.exchange({}, piece);
        (direction_ == Direction::Send ? link_.sent : link_.received) += piece.size();
        position += piece.size();
        if (position % kStripeBytes == 0)
          position = std::min(position + (count() - 1) * kStripeBytes, total_);
        advance(index, position);
      }
    } catch (const Broken &broken) {
      link_.lose(broken);
    } catch (...) {
      link_.alarm.raise(std::current_exception(), reasonFor(std::current_exception()));
    }
  }

  /// The bytes from `position` to the end of its stripe or its buffer, whichever comes first.
  std::span<std::byte> awaitPiece(uint64_t position, DataConnection &connection) {
    std::unique_lock lock(mutex_);
    while (position >= posted_) {
      lock.unlock();
      link_.alarm.check();
      const Clock::time_point nextHeartbeat = connection.keepAlive();
      lock.lock();
      bufferPosted_.wait_until(lock, link_.alarm.token(), nextHeartbeat,
                               [&] { return position < posted_; });
    }
    link_.alarm.check();
    const Buffer &buffer = *std::find_if(buffers_.begin(), buffers_.end(),
                                         [&](const Buffer &each) { return position < each.end(); });
    return buffer.bytes.subspan(
        position - buffer.offset,
        std::min(buffer.end() - position, kStripeBytes - position % kStripeBytes));
  }

  void advance(unsigned index, uint64_t position) {
    std::unique_lock lock(mutex_);
    const bool wasBehind = std::exchange(positions_[index], position) < awaited_;
    if (position >= posted_ && completedLocked() >= posted_)
      busy_ += Clock::now() - busySince_;
    if (wasBehind && completedLocked() >= awaited_) {
      lock.unlock();
      offsetReached_.notify_one();
    }
  }

  Link::State &link_;
  const Direction direction_;
  uint32_t number_;
  const uint64_t total_;
  std::deque<std::optional<DataConnection>> connections_;
  std::vector<std::thread> threads_;

  std::mutex mutex_; // Guards everything below.
  std::condition_variable_any bufferPosted_;
  std::condition_variable_any offsetReached_;
  std::deque<Buffer> buffers_;
  std::vector<uint64_t> positions_; // Of the next byte that each connection carries.
  uint64_t posted_ = 0;
  uint64_t awaited_ = 0;
  Clock::time_point busySince_;
  Clock::duration busy_{};
};

Stream::Stream(Link &link, Direction direction, unsigned connections, uint64_t totalBytes)
    : workers_(std::make_unique<Workers>(*link.state_, direction, connections, totalBytes)) {
  assert(connections >= 1 && connections <= kMaxStreamConnections);
  workers_->start();
}

Stream::~Stream() = default;

uint64_t Stream::post(std::span<std::byte> buffer) { return workers_->post(buffer); }
void Stream::wait(uint64_t offset) { workers_->wait(offset); }
uint64_t Stream::completed() const { return workers_->completed(); }
double Stream::busySeconds() const { return workers_->busySeconds(); }
unsigned Stream::connections() const { return workers_->count(); }

} // namespace wavegate::transport
