#pragma once

#include <cstdint>
#include <filesystem>

namespace wavegate {

/// The bytes that this process can still take without swapping: the least that the machine, its
/// control groups and its own limits leave. `root` holds /proc and /sys.
[[nodiscard]] uint64_t spareMemory(const std::filesystem::path &root = "/");

} // namespace wavegate
