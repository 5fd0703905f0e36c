#pragma once

#include "runtime/support/secret.h"

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace wavegate {

/// The bytes of a file, or of standard input for "-". Fails, naming the file, if it cannot be
/// read or holds more than `limit` bytes.
[[nodiscard]] std::string readFile(const std::filesystem::path &path, size_t limit);
[[nodiscard]] SecretText readSecretFile(const std::filesystem::path &path, size_t limit);

/// False, with errno set, if not all of `bytes` could be written. Safe in a signal handler.
bool writeAll(int descriptor, std::string_view bytes) noexcept;

struct FileContents {
  const std::filesystem::path &path;
  std::string_view bytes;
  enum class Readers { Usual, Owner } readers = Readers::Usual;
};

/// Fails with the fault that suits `cause`, a value of errno.
[[noreturn]] void refuseToWrite(const std::filesystem::path &path, int cause);

/// Makes the names in a folder survive a power cut. An empty path is the working folder.
void syncFolder(const std::filesystem::path &folder);

/// Writes files whole or not at all: none that exists is replaced until all new ones are complete.
/// They survive a power cut once this returns. It replaces whatever is there, so a name that a user
/// gave goes through own_output.h.
void writeFiles(std::initializer_list<FileContents> files);
inline void writeFile(const std::filesystem::path &path, std::string_view bytes) {
  writeFiles({{path, bytes}});
}

/// The same for a name that must be new. False, changing nothing, if it is taken.
[[nodiscard]] bool createFile(const FileContents &contents);

} // namespace wavegate
