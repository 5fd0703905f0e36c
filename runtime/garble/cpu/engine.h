#pragma once

#include "runtime/garble/back_end.h"

namespace wavegate::garble::cpu {

/// The CPU back end, whose start() does all of a chunk's work. The code must outlive it.
/// Fails with Fault::Machine for want of memory, threads or the instruction set.
[[nodiscard]] std::unique_ptr<Engine> makeEngine(const Workload &work, const Keys &keys,
                                                 const EngineOptions &options);

[[nodiscard]] BackEnd backEnd();

} // namespace wavegate::garble::cpu
