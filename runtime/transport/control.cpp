#include "runtime/transport/control.h"

#include <cstring>

namespace wavegate::transport {
namespace {

constexpr MessageType kHeartbeat = 0;
constexpr MessageType kGiveUp = 1;

constexpr size_t kMaxBacklogBytes = 1 << 20;
constexpr size_t kLargeMessageBytes = 64 << 10;
constexpr size_t kMaxSpareMessages = 32;
/// What a message costs beyond its bytes, so that empty ones fill the inbox too.
constexpr size_t kMessageOverhead = 64;
/// How long a party that gave up waits for its reason to be taken.
constexpr Duration kFarewell{1000};

std::string describeLoss(const Broken &broken) {
  return fmt::format("lost the peer: {}", broken.what());
}

} // namespace

const char *describe(Reason reason) {
  switch (reason) {
  case Reason::Internal:
    return "it met an internal error";
  case Reason::BadInput:
    return "its input is not valid";
  case Reason::BadProgram:
    return "its program does not compile or load";
  case Reason::Usage:
    return "its options are wrong";
  case Reason::Machine:
    return "its machine failed (GPU, memory or disk)";
  case Reason::Interrupted:
    return "it was interrupted";
  case Reason::Disagreement:
    return "the roles, programs or sizes differ";
  case Reason::BadPeer:
    return "what it received was wrong or stopped coming";
  case Reason::BadPreparation:
    return "its preparation is missing, damaged or already used";
  case Reason::FailedTest:
    return "a test of active security failed or was left open, in this run or an earlier one";
  }
  return "this version of Wavegate does not know its reason";
}

Control::Control(std::unique_ptr<Connection> connection, Timing timing, Alarm &alarm)
    : connection_(std::move(connection)), timing_(timing), alarm_(alarm), thread_([this] {
        const StackWiper wiper; // It decrypts and copies the labels that arrive.
        serve();
      }) {}

Control::~Control() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.ring();
  thread_.join();
  announceAlarm();
  if (!ended_)
    connection_->close(Clock::now() +
                       (alarm_.raised() ? std::min(kFarewell, timing_.timeout) : timing_.timeout));
}

void Control::send(MessageType type, std::span<const std::byte> bytes) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, alarm_.token(), [&] { return connection_->backlog() < kMaxBacklogBytes; });
  alarm_.check();
  try {
    write(type, bytes);
    if (!connection_->flush())
      wake_.ring();
  } catch (const Broken &broken) {
    wake_.ring();
    // The thread meets the same failure, but only after any reason that the peer has sent.
    changed_.wait_for(lock, alarm_.token(), kFarewell, [] { return false; });
    alarm_.raise(describeLoss(broken), Reason::BadPeer);
    alarm_.check();
  }
}

Control::Message Control::receive() {
  std::unique_lock lock(mutex_);
  if (!changed_.wait(lock, alarm_.token(), [&] { return !inbox_.empty(); }))
    alarm_.check();
  Message message = std::move(inbox_.front());
  inbox_.pop_front();
  inboxBytes_ -= message.bytes.size() + kMessageOverhead;
  if (inboxWasFull_)
    wake_.ring();
  return message;
}

void Control::recycle(SecretVector<std::byte> bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes.size() >= kLargeMessageBytes && spare_.size() < kMaxSpareMessages)
    spare_.push_back(std::move(bytes));
}

void Control::announceAlarm() noexcept try {
  const std::lock_guard lock(mutex_);
  writeAlarm();
  if (!ended_)
    connection_->flush();
} catch (const std::exception &) {
  return; // A peer that cannot be told has gone already.
}

[[gnu::noinline]] void Control::serve() noexcept {
  try {
    while (true) {
      std::unique_lock lock(mutex_);
      if (closing_)
        return;
      const Clock::time_point next = exchange();
      std::array events{connection_->event(), wake_.event(), alarm_.event()};
      if (inboxWasFull_)
        events[0].events &= ~POLLIN;
      if (!mayWrite_)
        events[2].fd = -1;
      lock.unlock();
      changed_.notify_all();
      pollUntil(events, next);
      if (events[1].revents != 0)
        wake_.clear();
      if ((events[0].revents & (POLLERR | POLLHUP)) != 0) {
        lock.lock();
        readMessages(SIZE_MAX); // The connection is over, and its last messages may say why.
      }
    }
  } catch (const Broken &broken) {
    alarm_.raise(describeLoss(broken), Reason::BadPeer);
  } catch (...) {
    alarm_.raise(std::current_exception(), reasonFor(std::current_exception()));
  }
  announceAlarm();
  const std::lock_guard lock(mutex_);
  ended_ = true;
  connection_->finishSending();
}

Clock::time_point Control::exchange() {
  // While nothing was read, the peer's silence was of this side's making.
  if (inboxWasFull_)
    silence_.restart();
  readMessages(kMaxInboxBytes);
  inboxWasFull_ = inboxBytes_ >= kMaxInboxBytes;

  const auto now = Clock::now();
  const auto deadline = silence_.deadline(connection_->lastReceived());
  if (now >= deadline && !inboxWasFull_)
    fail(Fault::Peer, "lost the peer: it has been silent for {}", formatSeconds(timing_.timeout));

  writeAlarm();
  if (mayWrite_ && connection_->backlog() == 0 &&
      now >= connection_->lastSent() + timing_.heartbeat)
    write(kHeartbeat, {});
  try {
    connection_->flush();
  } catch (const Broken &) {
    readMessages(SIZE_MAX);
    throw;
  }
  const auto beat = connection_->lastSent() + timing_.heartbeat;
  return std::min(deadline, beat > now ? beat : now + timing_.heartbeat);
}

void Control::readMessages(size_t inboxLimit) {
  while (inboxBytes_ < inboxLimit && readMessage()) {
    filled_ = 0;
    Message message = std::exchange(incoming_, {});
    if (message.type == kHeartbeat)
      continue;
    if (message.type == kGiveUp && message.bytes.size() == 1) {
      mayWrite_ = false;
      fail(Fault::Peer, "the peer gave up: {}", describe(static_cast<Reason>(message.bytes[0])));
    }
    inboxBytes_ += message.bytes.size() + kMessageOverhead;
    inbox_.push_back(std::move(message));
  }
}

bool Control::readMessage() {
  while (filled_ < header_.size() + incoming_.bytes.size()) {
    const size_t count = connection_->read(
        filled_ < header_.size() ? std::span(header_).subspan(filled_)
                                 : std::span(incoming_.bytes).subspan(filled_ - header_.size()));
    if (count == 0)
      return false;
    filled_ += count;
    if (filled_ == header_.size()) {
      uint32_t length = 0;
      std::memcpy(&length, &header_[1], sizeof length);
      if (length > kMaxMessageBytes)
        fail(Fault::Peer, "the peer sent a message of {} bytes, past the limit of {}", length,
             kMaxMessageBytes);
      incoming_.type = static_cast<MessageType>(header_[0]);
      if (length >= kLargeMessageBytes && !spare_.empty()) {
        incoming_.bytes = std::move(spare_.back());
        spare_.pop_back();
      }
      incoming_.bytes.resize(length);
    }
  }
  return true;
}

void Control::write(MessageType type, std::span<const std::byte> bytes) {
  std::array<std::byte, 5> header{static_cast<std::byte>(type)};
  const auto length = static_cast<uint32_t>(bytes.size());
  std::memcpy(&header[1], &length, sizeof length);
  connection_->write(header);
  connection_->write(bytes);
}

void Control::writeAlarm() {
  if (alarm_.raised() && std::exchange(mayWrite_, false))
    write(kGiveUp, std::array{static_cast<std::byte>(alarm_.reason())});
}

} // namespace wavegate::transport
