// The protocols and the devices that a request can name.
#pragma once

#include "runtime/device/choice.h"
#include "runtime/session/holdings.h"

namespace wavegate::session {

[[nodiscard]] std::vector<std::string_view> protocolNames();
/// In the order of preference, and so the CPU last.
[[nodiscard]] std::vector<device::Device> devices();
/// "auto", and the name of each of those.
[[nodiscard]] std::vector<std::string_view> deviceNames();
/// Fails with Fault::Usage unless `name` is one of the `names` that this option takes.
void requireOneOf(std::span<const std::string_view> names, std::string_view optionName,
                  std::string_view name);

/// The plan outlives the result.
using ProtocolFactory = std::function<std::unique_ptr<protocol::Protocol>(const plan::Plan &)>;

/// Makes the request's protocol for each plan. `device` is null if nothing is to run; it and the
/// folders of `holdings` are used only once a protocol checks its room or plays.
[[nodiscard]] ProtocolFactory protocolFactory(const Request &request, const Holdings &holdings,
                                              const device::Choice *device);

} // namespace wavegate::session
