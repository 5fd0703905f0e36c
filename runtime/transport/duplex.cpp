#include "runtime/transport/duplex.h"

#include "runtime/transport/data_connection.h"

namespace wavegate::transport {

/// Has the thread that opens the connection, and sends its heartbeats while nobody else uses it.
class Duplex::Keeper {
public:
  Keeper(Link::State &link, bool maySpin) try
      : link_(link), maySpin_(maySpin),
        thread_([this, number = link.nextStream(true)](const std::stop_token &stop) {
          const StackWiper wiper; // A thread starts with its maker's registers.
          attempt([&] { open(number); });
          keepAlive(stop);
        }) {
  } catch (const std::system_error &error) {
    fail(Fault::Machine, "cannot start a thread: {}", error.what());
  }

  void exchange(std::span<const std::byte> sent, std::span<std::byte> received) {
    std::unique_lock lock(mutex_);
    if (!connection_)
      opened_.wait(lock, link_.alarm.token(), [&] { return connection_ != nullptr; });
    link_.alarm.check();
    if (!attempt([&] { connection_->exchange(sent, received, maySpin_); }))
      link_.alarm.check();
    link_.sent += sent.size();
    link_.received += received.size();
  }

private:
  /// Returns whether `action` has succeeded; if not, the link has failed.
  template <typename Action>
  bool attempt(const Action &action) noexcept {
    try {
      action();
      return true;
    } catch (const Broken &broken) {
      link_.lose(broken);
    } catch (...) {
      link_.alarm.raise(std::current_exception(), reasonFor(std::current_exception()));
    }
    return false;
  }

  void open(uint32_t number) {
    auto connection = std::make_unique<DataConnection>(link_, number, 0);
    const std::lock_guard lock(mutex_);
    connection_ = std::move(connection);
    opened_.notify_all();
  }

  void keepAlive(const std::stop_token &stop) noexcept try {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested() && !link_.alarm.raised())
      opened_.wait_until(lock, stop, connection_->keepAlive(), [] { return false; });
  } catch (const std::exception &) {
    return; // The peer may have finished and closed its end. If not, the next exchange fails.
  }

  Link::State &link_;
  const bool maySpin_;
  std::mutex mutex_; // Guards the connection.
  std::condition_variable_any opened_;
  std::unique_ptr<DataConnection> connection_;
  std::jthread thread_;
};

Duplex::Duplex(Link &link, bool hasCoreToSpare)
    : keeper_(std::make_unique<Keeper>(*link.state_, hasCoreToSpare)) {}
Duplex::~Duplex() = default;

void Duplex::exchange(std::span<const std::byte> sent, std::span<std::byte> received) {
  keeper_->exchange(sent, received);
}

} // namespace wavegate::transport
