#pragma once

#include <string>
#include <vector>

namespace wavegate::device {

/// What a look for a device found.
struct Probe {
  bool usable = false;
  std::string text; ///< The hardware's name if it is usable, and otherwise the reason why not.
  bool isPresent = false; ///< There is a driver, and it does not say that there is no such device.
};

struct Device {
  const char *name;
  /// Looks for the hardware that a run would use.
  Probe (*probe)();
  /// Looks at each visible card, in order. It is null for the CPU, as are the rest.
  std::vector<Probe> (*probeEach)() = nullptr;
  /// Does the slow part of starting ahead of its use, and never fails.
  void (*warmUp)() = nullptr;
  /// Guesses at once whether probe() would find it usable.
  bool (*isLikely)() = nullptr;

  [[nodiscard]] bool isCpu() const { return probeEach == nullptr; }
};

} // namespace wavegate::device
