#pragma once

#include "runtime/support/descriptor.h"

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace wavegate::transport {

struct Endpoint {
  std::string host; ///< A name, or an IPv4 or IPv6 address without brackets.
  uint16_t port = 0;

  /// Reads HOST:PORT or [IPv6]:PORT. Anything else is a Fault::Usage.
  [[nodiscard]] static Endpoint parse(std::string_view text);
  [[nodiscard]] std::string format() const;
};

/// A port that is bound and listening, for Link::accept(). Copies share it. It leaves no thread,
/// so it may be made before fork(); the process that does not accept should then destroy its copy.
class Listener {
public:
  /// Port 0 takes any free one. Fails with Fault::Peer if the address cannot be had, or its
  /// name is not found within `timeout`.
  explicit Listener(const Endpoint &endpoint,
                    std::chrono::milliseconds timeout = std::chrono::seconds(60));

  /// With the port that was bound.
  [[nodiscard]] const Endpoint &endpoint() const { return endpoint_; }
  [[nodiscard]] const Descriptor &socket() const { return *socket_; }

private:
  Endpoint endpoint_;
  std::shared_ptr<const Descriptor> socket_;
};

} // namespace wavegate::transport
