// Two parties as two threads of one process, linked over loopback.
#pragma once

#include "runtime/support/error.h"
#include "runtime/transport/link.h"

#include <future>

namespace wavegate::test {

using namespace std::chrono_literals;

/// The message of the Error that `action` throws, or else a text that no test expects.
inline std::string failureOf(const std::function<void()> &action, Fault fault = Fault::Peer) {
  try {
    action();
  } catch (const Error &error) {
    return error.fault() == fault ? error.what() : "a fault of another kind";
  }
  return "no failure";
}

struct Links {
  transport::Link listening;
  transport::Link connecting;
};

/// A port, and two sides that expect each other's keys.
struct Loopback {
  explicit Loopback(std::chrono::milliseconds timeout = 30s, const std::string &host = "127.0.0.1")
      : listener({host, 0}) {
    listening.peer = connecting.identity.fingerprint();
    connecting.peer = listening.identity.fingerprint();
    listening.timeout = connecting.timeout = timeout;
    listening.meetingTimeout = connecting.meetingTimeout = 30s;
  }

  [[nodiscard]] std::future<transport::Link> acceptInBackground() const {
    return std::async(std::launch::async, transport::Link::accept, listener, listening);
  }

  [[nodiscard]] Links link(const transport::Endpoint &through) const {
    std::future<transport::Link> accepted = acceptInBackground();
    transport::Link connected = transport::Link::connect(through, connecting);
    return {accepted.get(), std::move(connected)};
  }
  [[nodiscard]] Links link() const { return link(listener.endpoint()); }

  transport::Listener listener;
  transport::LinkOptions listening{transport::Identity::generate()};
  transport::LinkOptions connecting{transport::Identity::generate()};
};

/// Runs both at once, and then throws what either threw.
inline void together(const std::function<void()> &first, const std::function<void()> &second) {
  std::future<void> other = std::async(std::launch::async, first);
  second();
  other.get();
}

} // namespace wavegate::test
