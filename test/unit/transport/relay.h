#pragma once

#include "runtime/transport/socket.h"

#include <fcntl.h>

#include <atomic>
#include <list>
#include <thread>

namespace wavegate::test {

/// A blocking TCP connection to a listener of the test's own.
inline Descriptor plainConnection(const transport::Listener &listener) {
  const transport::Alarm alarm;
  Descriptor socket =
      transport::connectTo(transport::localAddress(listener.socket()),
                           transport::Clock::now() + std::chrono::seconds(10), alarm);
  fcntl(socket.get(), F_SETFL, 0);
  return socket;
}

/// Stands between a connector and a listener, and misbehaves as networks do.
class Relay {
public:
  enum class Harm { None, Stall, Cut, Alter };
  static constexpr int kEveryConnection = -1;

  /// Cuts any connection on which nothing has moved for `idleLimit`.
  explicit Relay(transport::Listener target,
                 transport::Duration idleLimit = std::chrono::seconds(100))
      : target_(std::move(target)), idleLimit_(idleLimit), thread_([this] { serve(); }) {}
  ~Relay() { stopping_ = true; }

  [[nodiscard]] const transport::Endpoint &endpoint() const { return port_.endpoint(); }

  /// Connection 0 is the first that was made. The harm begins once it has carried `afterBytes`.
  void harm(Harm kind, int connection = kEveryConnection, size_t afterBytes = 0) {
    victim_ = connection;
    afterBytes_ = afterBytes;
    harm_ = kind;
  }

private:
  /// One direction of one connection.
  struct Flow {
    int from;
    int to;
    std::string held;
  };

  void serve() {
    std::list<std::jthread> threads;
    while (!stopping_) {
      pollfd event{port_.socket().get(), POLLIN, 0};
      poll(&event, 1, 10);
      transport::Address from;
      if (Descriptor near = transport::acceptFrom(port_.socket(), from))
        threads.emplace_back(
            [this, number = static_cast<int>(threads.size()), socket = std::move(near)]() mutable {
              const Descriptor closing = std::move(socket);
              carry(closing.get(), plainConnection(target_).get(), number);
            });
    }
  }

  void carry(int near, int far, int number) {
    std::array<Flow, 2> flows{{{near, far}, {far, near}}};
    size_t carried = 0;
    for (auto active = transport::Clock::now();
         !stopping_ && transport::Clock::now() < active + idleLimit_;) {
      const bool chosen = victim_ == number || victim_ == kEveryConnection;
      const Harm now = chosen && carried >= afterBytes_ ? harm_.load() : Harm::None;
      if (now == Harm::Cut)
        return;
      size_t moved = 0;
      for (Flow &flow : flows)
        if (now != Harm::Stall && !move(flow, now == Harm::Alter, moved))
          return;
      carried += moved;
      if (moved > 0)
        active = transport::Clock::now();
      else
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  /// Returns false at the end of the connection.
  static bool move(Flow &flow, bool alter, size_t &moved) {
    if (flow.held.empty()) {
      std::array<char, 1 << 16> bytes;
      const ssize_t count = recv(flow.from, bytes.data(), bytes.size(), MSG_DONTWAIT);
      if (count <= 0)
        return count < 0 && errno == EAGAIN;
      bytes[count - 1] ^= static_cast<char>(alter);
      flow.held.assign(bytes.data(), count);
    }
    const ssize_t count =
        send(flow.to, flow.held.data(), flow.held.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0)
      return errno == EAGAIN;
    flow.held.erase(0, count);
    moved += count;
    return true;
  }

  const transport::Listener target_;
  const transport::Listener port_{{"127.0.0.1", 0}};
  const transport::Duration idleLimit_;
  std::atomic<Harm> harm_ = Harm::None;
  std::atomic<int> victim_ = kEveryConnection;
  std::atomic<size_t> afterBytes_ = 0;
  std::atomic<bool> stopping_ = false;
  std::jthread thread_;
};

} // namespace wavegate::test
