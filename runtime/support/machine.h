// What this process may take of its machine. Containers and job schedulers limit that through
// control groups.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace wavegate {

/// The processors that this process may use: those of its affinity, or its control groups' quota,
/// rounded up, if that is less. `root` holds /proc and /sys.
[[nodiscard]] unsigned usableCores(const std::filesystem::path &root = "/");

/// The bytes that this process can still take without swapping: the least that the machine, its
/// control groups and its own limits leave. `root` holds /proc and /sys.
[[nodiscard]] uint64_t spareMemory(const std::filesystem::path &root = "/");

/// Linux grants memory that it does not have, and later kills a process for it. The peer chooses
/// sizes, so what follows from them is checked first, and fails with Fault::Machine.
/// `what` names those that need the bytes, such as "the padded records".
void requireMemory(double bytes, std::string_view what);

/// The most that this process has had resident; 0 if the system does not say.
[[nodiscard]] uint64_t peakResidentBytes();

/// Watches work whose need is not known beforehand.
class MemoryWatch {
public:
  /// Fails with Fault::Machine once little is left of what was spare at the first call.
  void check();

private:
  std::optional<uint64_t> reserve_;
};

} // namespace wavegate
