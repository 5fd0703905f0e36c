// Linux's control groups, through which containers and job schedulers limit a process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace wavegate {

/// The folders of this process's group and of each visible group above it, since the limits of all
/// apply: under `controller` in version 1, and in version 2. `root` holds /proc and /sys.
[[nodiscard]] std::vector<std::filesystem::path> cgroupFolders(std::string_view controller,
                                                               const std::filesystem::path &root);

/// Word `index` of a file of the kernel's, or nothing unless that is a number of 0 or more.
[[nodiscard]] std::optional<uint64_t> numberAt(const std::filesystem::path &file, size_t index = 0);
/// Likewise for the word that follows `key`.
[[nodiscard]] std::optional<uint64_t> numberAfter(const std::filesystem::path &file,
                                                  std::string_view key);

} // namespace wavegate
