#pragma once

#include "runtime/device/cpu/instruction_set.h"
#include "runtime/garble/back_end.h"

namespace wavegate::garble::cpu {

struct Options {
  /// Threads that garble or evaluate, counting the one that drives the engine; 0 means one for
  /// each processor that this process may use.
  unsigned threads = 0;
  /// The fastest usable one if unset.
  std::optional<device::cpu::InstructionSet> instructionSet;
};

/// The CPU back end, whose start() does all of a chunk's work. The code must outlive it.
/// Fails with Fault::Machine for want of memory, threads or the instruction set.
[[nodiscard]] std::unique_ptr<Engine> makeEngine(const Workload &work, const Keys &keys,
                                                 const Options &options);

[[nodiscard]] BackEnd backEnd();

} // namespace wavegate::garble::cpu
