#pragma once

#include "runtime/transport/connection.h"

#include <condition_variable>
#include <deque>
#include <thread>
#include <utility>

namespace wavegate::transport {

/// With this much unread, a side stops reading, and so holds up its peer.
constexpr size_t kMaxInboxBytes = 8 << 20;

struct Timing {
  Duration timeout;   ///< Of silence from the peer.
  Duration heartbeat; ///< The longest that this side stays silent.
};

/// Times the peer's silence, leaving out what this side cannot have heard.
class SilenceTimer {
public:
  explicit SilenceTimer(Timing timing) : timing_(timing) {}

  void restart() { since_ = Clock::now(); }

  /// To be asked at least once a heartbeat. A much longer gap means that this process was
  /// suspended, perhaps together with its peer.
  Clock::time_point deadline(Clock::time_point lastSignOfLife) {
    const Clock::time_point now = Clock::now();
    if (now - std::exchange(asked_, now) > timing_.heartbeat + timing_.timeout / 2)
      since_ = now;
    return std::max(since_, lastSignOfLife) + timing_.timeout;
  }

private:
  Timing timing_;
  Clock::time_point since_ = Clock::now();
  Clock::time_point asked_ = since_;
};

/// Such as "it was interrupted".
[[nodiscard]] const char *describe(Reason reason);

/// The control connection. A message is a type byte, a 32-bit length and the bytes. Its thread
/// reads whatever comes, sends heartbeats and watches for silence, whatever the party is doing.
class Control {
public:
  struct Message {
    MessageType type = 0;
    SecretVector<std::byte> bytes;
  };

  Control(std::unique_ptr<Connection> connection, Timing timing, Alarm &alarm);
  ~Control();

  void send(MessageType type, std::span<const std::byte> bytes);
  [[nodiscard]] Message receive();
  /// Takes back the memory of a message, for a later one: fresh pages cost as much as decrypting.
  void recycle(SecretVector<std::byte> bytes);
  /// Sends the reason of the raised alarm now, in case the process ends next.
  void announceAlarm() noexcept;

private:
  void serve() noexcept;
  /// Does what can be done without waiting, and returns when there will be more to do.
  Clock::time_point exchange();
  void readMessages(size_t inboxLimit);
  bool readMessage();
  void write(MessageType type, std::span<const std::byte> bytes);
  void writeAlarm();

  const std::unique_ptr<Connection> connection_;
  const Timing timing_;
  Alarm &alarm_;
  Bell wake_;

  std::mutex mutex_; // Guards the connection and everything below.
  std::condition_variable_any changed_;
  std::array<std::byte, 5> header_{};
  Message incoming_;
  size_t filled_ = 0; // Of the header and the incoming message together.
  std::deque<Message> inbox_;
  std::vector<SecretVector<std::byte>> spare_;
  size_t inboxBytes_ = 0;
  SilenceTimer silence_{timing_};
  bool inboxWasFull_ = false;
  bool mayWrite_ = true; // False once either side has given up, or the connection has failed.
  bool closing_ = false;
  bool ended_ = false;
  std::thread thread_;
};

} // namespace wavegate::transport
