#include "runtime/transport/alarm.h"

#include "runtime/support/error.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>

namespace wavegate::transport {

std::string formatSeconds(Duration duration) {
  return fmt::format("{} s", static_cast<double>(duration.count()) / 1000);
}

void pollUntil(std::span<pollfd> events, Clock::time_point deadline) {
  const int64_t left = std::chrono::ceil<Duration>(deadline - Clock::now()).count();
  if (poll(events.data(), events.size(), std::clamp<int64_t>(left, 0, INT_MAX)) < 0 &&
      errno != EINTR)
    fail(Fault::Machine, "cannot wait for the network: {}", std::strerror(errno));
}

Bell::Bell() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!descriptor_)
    fail(Fault::Machine, "cannot make an event descriptor: {}", std::strerror(errno));
}

void Bell::ring() const { eventfd_write(descriptor_.get(), 1); }

void Bell::clear() const {
  eventfd_t count = 0;
  eventfd_read(descriptor_.get(), &count);
}

void Alarm::raise(const std::exception_ptr &failure, Reason reason) noexcept {
  std::call_once(once_, [&] {
    failure_ = failure;
    reason_ = reason;
    source_.request_stop();
    bell_.ring();
  });
}

void Alarm::raise(const std::string &message, Reason reason) noexcept {
  raise(std::make_exception_ptr(Error(Fault::Peer, message)), reason);
}

void Alarm::check() const {
  if (raised())
    std::rethrow_exception(failure_);
}

bool Alarm::wait(pollfd event, Clock::time_point deadline) const {
  std::array events{event, bell_.event()};
  do {
    pollUntil(events, deadline);
    check();
  } while (events[0].revents == 0 && Clock::now() < deadline);
  return events[0].revents != 0;
}

} // namespace wavegate::transport
