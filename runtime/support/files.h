#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace wavegate {

/// The bytes of a file, or of standard input for "-". Fails, naming the file, if it cannot be
/// read or holds more than `limit` bytes.
[[nodiscard]] std::string readFile(const std::filesystem::path &path, size_t limit);

/// False, with errno set, if not all of `bytes` could be written. Safe in a signal handler.
bool writeAll(int descriptor, std::string_view bytes) noexcept;

/// Writes a file whole or not at all: an existing one is replaced only by a complete new one.
void writeFile(const std::filesystem::path &path, std::string_view bytes);

/// `bytes` as UTF-8 with no byte-order mark: UTF-16 is converted, and anything else is kept.
[[nodiscard]] std::string decodeText(std::string bytes);

} // namespace wavegate
