#pragma once

#include "runtime/cpu/instruction_set.h"
#include "runtime/engine/engine.h"
#include "runtime/schedule/schedule.h"

#include <memory>
#include <optional>

namespace wavegate::cpu {

struct Options {
  /// Threads that garble or evaluate, counting the one that drives the engine; 0 means one for
  /// each processor that this process may use.
  unsigned threads = 0;
  /// The fastest usable one if unset.
  std::optional<InstructionSet> instructionSet;
};

/// The CPU back end, whose start() does all of a batch's work. The code must outlive it.
/// Fails with Fault::Machine for want of memory, threads or the instruction set.
[[nodiscard]] std::unique_ptr<engine::Engine>
makeEngine(const schedule::Workload &work, const engine::Keys &keys, const Options &options);

} // namespace wavegate::cpu
