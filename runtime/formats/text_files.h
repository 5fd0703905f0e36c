#pragma once

#include "runtime/formats/netlist.h"

#include <filesystem>

namespace wavegate::formats {

/// Fails unless `path` is a readable regular file of at most `limit` bytes.
[[nodiscard]] NamedText readText(const std::filesystem::path &path, size_t limit);

/// Enough of a file to tell its format, or no text if it is not a readable regular file.
[[nodiscard]] NamedText readStart(const std::filesystem::path &path);

} // namespace wavegate::formats
