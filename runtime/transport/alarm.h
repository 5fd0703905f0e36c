#pragma once

#include "runtime/support/descriptor.h"
#include "runtime/transport/link.h"

#include <poll.h>

#include <mutex>

namespace wavegate::transport {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;

/// Such as "2.5 s".
[[nodiscard]] std::string formatSeconds(Duration duration);

/// Waits for any of `events` until `deadline`. It may return early, so callers loop.
void pollUntil(std::span<pollfd> events, Clock::time_point deadline);

/// Wakes threads that wait in poll(), and stays set until it is cleared.
class Bell {
public:
  Bell();
  void ring() const;
  void clear() const;
  [[nodiscard]] pollfd event() const { return {descriptor_.get(), POLLIN, 0}; }

private:
  Descriptor descriptor_;
};

/// The first failure of a link. Every wait on the link also waits for this: in poll() through
/// event(), or on a condition variable through token().
class Alarm {
public:
  /// Does nothing if it was raised before. `reason` is what the peer will be told.
  void raise(const std::exception_ptr &failure, Reason reason) noexcept;
  /// With an Error of Fault::Peer.
  void raise(const std::string &message, Reason reason) noexcept;

  [[nodiscard]] bool raised() const { return source_.stop_requested(); }
  /// Throws the failure, if there is one.
  void check() const;
  /// Only once raised.
  [[nodiscard]] Reason reason() const { return reason_; }

  [[nodiscard]] pollfd event() const { return bell_.event(); }
  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

  /// Waits for `event`, at most until `deadline`, and throws if the alarm is raised.
  /// Returns whether the event came.
  bool wait(pollfd event, Clock::time_point deadline) const;
  void sleepUntil(Clock::time_point deadline) const { wait({-1, 0, 0}, deadline); }

private:
  std::once_flag once_;
  std::exception_ptr failure_;
  Reason reason_ = Reason::Internal;
  std::stop_source source_;
  Bell bell_;
};

} // namespace wavegate::transport
