#pragma once

#include "runtime/garble/device_choice.h"
#include "runtime/session/holdings.h"

namespace wavegate::session {

/// The plan outlives the result.
using ProtocolFactory = std::function<std::unique_ptr<protocol::Protocol>(const plan::Plan &)>;

/// Chooses the protocol of each plan. `device` is null if nothing is to run; it and the folders of
/// `holdings` are used only once a protocol checks its room or plays.
[[nodiscard]] ProtocolFactory protocolFactory(const Request &request, const Holdings &holdings,
                                              const garble::DeviceChoice *device);

} // namespace wavegate::session
