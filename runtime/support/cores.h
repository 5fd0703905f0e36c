#pragma once

#include <filesystem>

namespace wavegate {

/// The processors that this process may use: those of its affinity, or its control groups' quota,
/// rounded up, if that is less. `root` holds /proc and /sys.
[[nodiscard]] unsigned usableCores(const std::filesystem::path &root = "/");

} // namespace wavegate
