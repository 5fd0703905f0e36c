// The devices that can garble. A new one is a folder here whose engine.h declares backEnd(), and
// its name in this folder's CMakeLists.txt.
#pragma once

#include "runtime/device/cpu/instruction_set.h"
#include "runtime/device/probe.h"
#include "runtime/garble/engine.h"

#include <optional>

namespace wavegate::garble {

/// A back end ignores those that do not concern it.
struct EngineOptions {
  unsigned threads = 0; ///< Of the CPU; 0 for one on each usable core.
  std::optional<device::cpu::InstructionSet> instructionSet; ///< The fastest usable if unset.
  bool needsOneBuffer = false; ///< Each chunk is finished before the next starts.
};

struct BackEnd : device::Device {
  /// The code must outlive the engine. Fails with Fault::Machine.
  std::unique_ptr<Engine> (*makeEngine)(const Workload &, const Keys &, const EngineOptions &);
};

/// In the order of preference, and so the CPU last.
[[nodiscard]] std::span<const BackEnd> backEnds();

} // namespace wavegate::garble
