// Dual execution: each party garbles the whole plan for the other, and a test then compares the two
// results. docs/internals/protocol.md has its messages.
#pragma once

#include "runtime/dual/examiner.h"

namespace wavegate::dual {

/// No party may compute a stage of `plan` alone. The options are those of a live run. The examiner
/// is needed only to play, and must then exist.
[[nodiscard]] std::unique_ptr<protocol::Protocol>
makeProtocol(const plan::Plan &plan, garble::Options options, std::optional<Examiner> *examiner);

} // namespace wavegate::dual
