#pragma once

#include "runtime/session/session.h"

namespace wavegate::command {

/// A session::Launcher that gives each party a process, and only watches them. So it can always end
/// both, and their GPU contexts close at the same time. Call it before any thread starts.
[[nodiscard]] std::vector<session::Ending> playInProcesses(const session::Play &play,
                                                           const session::Deliver &deliver);

} // namespace wavegate::command
