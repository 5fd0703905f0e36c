#include "runtime/transport/arrival.h"

namespace wavegate::transport {
namespace {

constexpr Duration kFirstPause{10};
constexpr Duration kLongestPause{250};

} // namespace

Arrival Connector::openControl(const Hello &hello, Duration timeout) {
  return retry("connect", timeout, [&](Clock::time_point deadline) {
    const std::vector<Address> addresses = resolve(endpoint_, deadline, alarm_);
    for (size_t i = 0;; ++i) {
      // An address that swallows packets must leave time for the others.
      const auto others = static_cast<int>(addresses.size() - i - 1);
      const auto now = Clock::now();
      try {
        address_ = addresses[i];
        return open(address_, hello, now + (deadline - now) / (others + 1));
      } catch (const Broken &broken) {
        if (others == 0 || broken.kind() != Broken::Kind::Lost)
          throw;
      }
    }
  });
}

Arrival Connector::openData(const Hello &hello, Duration timeout) const {
  return retry("open a data connection", timeout,
               [&](Clock::time_point deadline) { return open(address_, hello, deadline); });
}

Arrival Connector::open(const Address &address, const Hello &hello,
                        Clock::time_point deadline) const {
  Arrival arrival{std::make_unique<Connection>(context_, connectTo(address, deadline, alarm_),
                                               Connection::Side::Connector)};
  Connection &connection = *arrival.connection;
  const auto wait = [&] {
    if (!alarm_.wait(connection.event(), deadline) || Clock::now() >= deadline)
      throw Broken(Broken::Kind::Lost, "it took the connection but did not answer");
  };
  while (!connection.handshake()) {
    connection.flush();
    wait();
  }
  const Clock::time_point asked = Clock::now();
  connection.write(as_bytes(std::span(&hello, 1)));
  while (!connection.flush())
    wait();
  // In TLS 1.3 only the listener's answer shows that it accepted this side's key.
  while (hello.stream == 0 && !arrival.readHello())
    wait();
  arrival.roundTrip = Clock::now() - asked;
  return arrival;
}

Arrival Connector::retry(const char *goal, Duration timeout,
                         const std::function<Arrival(Clock::time_point)> &attempt) const {
  const auto deadline = Clock::now() + timeout;
  std::string cause;
  for (Duration pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    const auto start = Clock::now();
    try {
      return attempt(deadline);
    } catch (const Broken &broken) {
      if (broken.kind() != Broken::Kind::Lost)
        fail(Fault::Peer, "cannot {} to {}: {}", goal, endpoint_.format(), broken.what());
      // A last try that had no time says less than the one before it.
      if (cause.empty() || Clock::now() < deadline || deadline - start > kLongestPause)
        cause = broken.what();
      alarm_.sleepUntil(std::min(Clock::now() + pause, deadline));
      if (Clock::now() >= deadline)
        fail(Fault::Peer, "cannot {} to {} within {}: {}", goal, endpoint_.format(),
             formatSeconds(timeout), cause);
    }
  }
}

} // namespace wavegate::transport
