// TCP sockets. All are non-blocking, closed on exec, and send without delay.
#pragma once

#include "runtime/transport/alarm.h"

#include <sys/socket.h>

#include <stdexcept>
#include <vector>

namespace wavegate::transport {

/// The failure of one connection, as a clause that its owner puts into a sentence.
class Broken : public std::runtime_error {
public:
  enum class Kind {
    Lost,    ///< Closed, reset, unreachable or silent: another try may succeed.
    Key,     ///< One side does not have the key that the other expects.
    Garbled, ///< What came is not what Wavegate sends.
  };
  Broken(Kind kind, const std::string &cause) : std::runtime_error(cause), kind_(kind) {}
  [[nodiscard]] Kind kind() const { return kind_; }

private:
  Kind kind_;
};

struct Address {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;

  [[nodiscard]] sockaddr *raw() { return reinterpret_cast<sockaddr *>(&storage); }
  [[nodiscard]] const sockaddr *raw() const { return reinterpret_cast<const sockaddr *>(&storage); }
  /// With the host in digits.
  [[nodiscard]] Endpoint endpoint() const;
};

/// At least one address, IPv4 first. Throws Broken if the name server gives no answer by
/// `deadline`, and an Error of Fault::Peer if there is no such host.
[[nodiscard]] std::vector<Address> resolve(const Endpoint &endpoint, Clock::time_point deadline,
                                           const Alarm &alarm);

/// Throws Broken.
[[nodiscard]] Descriptor connectTo(const Address &address, Clock::time_point deadline,
                                   const Alarm &alarm);

/// A waiting connection and where it comes from, or no descriptor if there is none.
[[nodiscard]] Descriptor acceptFrom(const Descriptor &listener, Address &from);

[[nodiscard]] Address localAddress(const Descriptor &socket);

} // namespace wavegate::transport
