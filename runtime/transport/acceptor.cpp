#include "runtime/transport/arrival.h"

#include <algorithm>

namespace wavegate::transport {
namespace {

/// With more unfinished handshakes than this, the oldest makes room.
constexpr size_t kMaxCallers = 128;

/// Whether a connection is of the same link and kind as the wanted one.
bool belongsTo(const Hello &hello, const Hello &wanted) {
  return (hello.stream == 0) == (wanted.stream == 0) && hello.index < kMaxStreamConnections &&
         sodium_memcmp(hello.ticket.data(), wanted.ticket.data(), hello.ticket.size()) == 0;
}

} // namespace

Arrival Acceptor::openControl(const Hello &hello, Duration timeout) {
  std::unique_lock lock(mutex_);
  Arrival arrival = await(lock, hello, "connect", timeout);
  arrival.connection->write(as_bytes(std::span(&hello, 1)));
  // No other caller can be of this link, which did not exist when it called.
  callers_.clear();
  arrivals_.clear();
  lastDrop_.clear();
  lastDropWasOverKey_ = false;
  return arrival;
}

Arrival Acceptor::openData(const Hello &hello, Duration timeout) {
  std::unique_lock lock(mutex_);
  return await(lock, hello, "open a data connection", timeout);
}

Arrival Acceptor::await(std::unique_lock<std::mutex> &lock, const Hello &wanted, const char *goal,
                        Duration timeout) {
  const auto deadline = Clock::now() + timeout;
  while (true) {
    for (auto arrival = arrivals_.begin(); arrival != arrivals_.end(); ++arrival) {
      if (arrival->hello.stream == wanted.stream && arrival->hello.index == wanted.index) {
        Arrival found = std::move(*arrival);
        arrivals_.erase(arrival);
        return found;
      }
    }
    if (Clock::now() >= deadline)
      fail(Fault::Peer, "the peer did not {} to {} within {}{}", goal,
           listener_.endpoint().format(), formatSeconds(timeout), lastDropped());
    if (isPolling_)
      polled_.wait_until(lock, alarm_.token(), deadline,
                         [&, seen = polls_] { return polls_ != seen; });
    else
      poll(lock, wanted, deadline);
    alarm_.check();
  }
}

void Acceptor::poll(std::unique_lock<std::mutex> &lock, const Hello &wanted,
                    Clock::time_point deadline) {
  std::vector<pollfd> events{alarm_.event(), {listener_.socket().get(), POLLIN, 0}};
  for (const Caller &caller : callers_)
    events.push_back(caller.arrival.connection->event());
  if (!callers_.empty())
    deadline = std::min(deadline, callers_.front().deadline);
  isPolling_ = true;
  lock.unlock();
  pollUntil(events, deadline);
  lock.lock();
  isPolling_ = false;
  ++polls_;
  polled_.notify_all();
  alarm_.check();

  size_t event = 2;
  for (auto caller = callers_.begin(); caller != callers_.end(); ++event)
    caller = advance(*caller, events[event].revents != 0, wanted) ? std::next(caller)
                                                                  : callers_.erase(caller);
  if (events[1].revents != 0)
    admitCaller();
}

void Acceptor::admitCaller() {
  Address from;
  Descriptor socket = acceptFrom(listener_.socket(), from);
  if (!socket)
    return;
  if (callers_.size() == kMaxCallers) {
    report(callers_.front(), {Broken::Kind::Lost, "it was the oldest of too many"});
    callers_.pop_front();
  }
  Arrival arrival{
      std::make_unique<Connection>(context_, std::move(socket), Connection::Side::Listener)};
  Endpoint source = from.endpoint();
  callers_.push_back({std::move(arrival), std::move(source), Clock::now() + options_.timeout});
}

bool Acceptor::advance(Caller &caller, bool ready, const Hello &wanted) {
  try {
    Arrival &arrival = caller.arrival;
    if (ready && arrival.connection->handshake() && arrival.readHello()) {
      if (!belongsTo(arrival.hello, wanted))
        throw Broken(Broken::Kind::Garbled, "it has the peer's key but belongs to another run");
      if (arrivals_.size() == kMaxCallers)
        throw Broken(Broken::Kind::Garbled, "the peer has opened too many");
      arrivals_.push_back(std::move(arrival));
      return false;
    }
    arrival.connection->flush();
    if (Clock::now() >= caller.deadline)
      throw Broken(Broken::Kind::Lost,
                   "it did not finish the handshake in " + formatSeconds(options_.timeout));
    return true;
  } catch (const Broken &broken) {
    report(caller, broken);
    return false;
  }
}

void Acceptor::report(const Caller &caller, const Broken &cause) {
  const std::string line =
      fmt::format("dropped a connection from {}: {}", caller.from.format(), cause.what());
  // A wrong key is probably why the peer is missing; a later port scan must not hide it.
  const bool overKey = cause.kind() == Broken::Kind::Key;
  if (overKey || !lastDropWasOverKey_) {
    lastDrop_ = line;
    lastDropWasOverKey_ = overKey;
  }
  if (options_.notice)
    options_.notice(line);
}

std::string Acceptor::lastDropped() const {
  if (!lastDrop_.empty())
    return "; " + lastDrop_;
  if (!callers_.empty())
    return fmt::format("; a connection from {} did not finish the handshake",
                       callers_.front().from.format());
  return "";
}

} // namespace wavegate::transport
