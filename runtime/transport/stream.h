#pragma once

#include "runtime/transport/link.h"

namespace wavegate::transport {

/// Stripe s of a stream travels on connection s mod N, with no framing.
constexpr uint64_t kStripeBytes = 256 << 10;

/// What one side tells the other, so that both arrive at one number of connections.
struct StreamWish {
  uint32_t connections; ///< Or zero.
  uint32_t cores;
  uint32_t roundTripMicroseconds; ///< Or zero.
};

[[nodiscard]] unsigned agreeOnConnections(const StreamWish &one, const StreamWish &other,
                                          uint64_t totalBytes);

/// A known number of bytes from one party to the other, over data connections of its own, with a
/// thread for each. Only offsets in the stream decide which connection carries a byte, so each
/// side cuts it into buffers as it likes.
///
/// Both sides make their Stream within the link's timeout of each other, with the same numbers;
/// after that either may be as slow as it likes. A link has one Stream each way at a time, made in
/// any order, and one thread calls each. Their failures are the link's.
class Stream {
public:
  enum class Direction { Send, Receive };

  /// Returns at once; the connections open in the background. There are from 1 to
  /// kMaxStreamConnections of them, or fewer if the stream has fewer stripes.
  Stream(Link &link, Direction direction, unsigned connections, uint64_t totalBytes);
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  /// Stops and joins the threads; if the stream is not complete, the link gives up. The sender
  /// keeps its Stream until a message shows that the peer has received it all.
  ~Stream();

  /// Appends a buffer to send from or to receive into, and returns the offset of its end. The
  /// buffer is the stream's until wait() has returned for that offset, or the stream is destroyed.
  uint64_t post(std::span<std::byte> buffer);
  /// Waits until all bytes before `offset`, which have been posted, are sent or received.
  void wait(uint64_t offset);
  /// The offset up to which wait() would return at once.
  [[nodiscard]] uint64_t completed() const;

  /// For how long there have been posted bytes to move, as of the last time that there were none.
  [[nodiscard]] double busySeconds() const;

  [[nodiscard]] unsigned connections() const;

private:
  class Workers;
  std::unique_ptr<Workers> workers_;
};

} // namespace wavegate::transport
