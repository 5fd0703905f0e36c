// Linux grants memory that it does not have, and later kills a process for it. The peer chooses
// sizes, so what follows from them is checked first. Each check fails with Fault::Machine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace wavegate {

/// The bytes that this process can still take without swapping: the least that the machine, its
/// control groups and its own limits leave. `root` holds /proc and /sys.
[[nodiscard]] uint64_t spareMemory(const std::filesystem::path &root = "/");

/// `what` names those that need the bytes, such as "the padded records".
void requireMemory(double bytes, std::string_view what);

/// The most that this process has had resident; 0 if the system does not say.
[[nodiscard]] uint64_t peakResidentBytes();

/// Watches work whose need is not known beforehand.
class MemoryWatch {
public:
  /// Fails once little is left of what was spare at the first call.
  void check();

private:
  std::optional<uint64_t> reserve_;
};

} // namespace wavegate
