#include "runtime/transport/endpoint.h"

#include "runtime/support/error.h"

#include <charconv>

namespace wavegate::transport {

Endpoint Endpoint::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']'))
    fail(Fault::Usage, "the address '{}' has no port; write HOST:PORT", text);
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']'))
    host = host.substr(1, host.size() - 2);
  else if (host.find_first_of(":[]/") != std::string_view::npos)
    fail(Fault::Usage, "the address '{}' is not HOST:PORT, or [ADDRESS]:PORT for IPv6", text);
  if (host.empty())
    fail(Fault::Usage, "the address '{}' has no host; 0.0.0.0 or [::] listens on all", text);

  Endpoint result{std::string(host)};
  const char *end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + colon + 1, end, result.port);
  if (parsed.ec != std::errc() || parsed.ptr != end)
    fail(Fault::Usage, "the port of '{}' is not a number from 0 to 65535", text);
  return result;
}

std::string Endpoint::format() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

} // namespace wavegate::transport
