// The devices that can garble. A new one is a folder here whose engine.h declares backEnd(), and
// its name in this folder's CMakeLists.txt.
#pragma once

#include "runtime/device/cpu/instruction_set.h"
#include "runtime/device/forecast.h"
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

struct BackEnd {
  const char *name;
  /// Looks for the hardware that an engine would use.
  device::Probe (*probe)();
  /// The code must outlive the engine. Fails with Fault::Machine.
  std::unique_ptr<Engine> (*makeEngine)(const Workload &, const Keys &, const EngineOptions &);

  /// The rest are null for the CPU alone. This one says whether it should finish sooner than the
  /// CPU.
  bool (*repays)(const device::Load &, const device::Circumstances &) = nullptr;
  /// Looks at each visible card, in order.
  std::vector<device::Probe> (*probeEach)() = nullptr;
  /// Does the slow part of starting, so that makeEngine() need not, and never fails.
  void (*warmUp)() = nullptr;

  [[nodiscard]] bool isCpu() const { return repays == nullptr; }
};

/// In the order of preference, and so the CPU last.
[[nodiscard]] std::span<const BackEnd> backEnds();

} // namespace wavegate::garble
