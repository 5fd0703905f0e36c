#pragma once

#include "runtime/cpu/instruction_set.h"
#include "runtime/engine/engine.h"

#include <memory>
#include <optional>

namespace wavegate::schedule {
class Schedule;
}

namespace wavegate::cpu {

struct Options {
  /// Threads that garble or evaluate, counting the one that drives the engine; 0 means one for
  /// each processor that this process may use.
  unsigned threads = 0;
  /// The fastest usable one if unset.
  std::optional<InstructionSet> instructionSet;
};

/// The CPU back end, whose start() does all of a batch's work. `schedule` must outlive it.
/// Fails with Fault::Machine for want of memory, threads or the instruction set.
[[nodiscard]] std::unique_ptr<engine::Engine>
makeEngine(const schedule::Schedule &schedule, const engine::Keys &keys, const Options &options);

/// The same for `code` that does not come from a Schedule, in a run of `tableRows` rows in all.
[[nodiscard]] std::unique_ptr<engine::Engine> makeEngine(const schedule::Code &code,
                                                         uint64_t tableRows,
                                                         const engine::Keys &keys,
                                                         const Options &options);

} // namespace wavegate::cpu
