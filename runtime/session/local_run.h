// Both parties on this machine.
#pragma once

#include "runtime/session/session.h"

namespace wavegate::session {

/// A Launcher that gives each party a thread.
[[nodiscard]] std::vector<Ending> playOnThreads(const Play &play, const Deliver &deliver,
                                                const std::stop_token &cancel);
/// Does nothing unless a party has failed.
void throwRootCause(std::vector<Ending> &endings);

} // namespace wavegate::session
