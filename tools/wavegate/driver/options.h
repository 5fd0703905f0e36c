// From a user's words to the things that they name. Each fails with Fault::Usage.
#pragma once

#include "runtime/garble/device_choice.h"
#include "runtime/plan/party.h"
#include "tools/wavegate/driver/task.h"
#include <chrono>

namespace wavegate::driver {

[[nodiscard]] plan::Party roleNamed(std::string_view name);
/// `order` is "wavefront" or "cross-slice".
[[nodiscard]] schedule::Tiling tilingOf(std::string_view order, std::optional<uint32_t> tile);
[[nodiscard]] std::chrono::milliseconds timeoutOf(double seconds);

/// Each party's back end. `devices` names one for both, or is ALICE,BOB if the run is local.
[[nodiscard]] plan::ByParty<garble::DeviceOptions>
backEndOptions(std::string_view devices, unsigned threads, bool isLocal, const TaskOptions &task,
               const std::function<void(const std::string &)> &notice);

} // namespace wavegate::driver
