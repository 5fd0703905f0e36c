#pragma once

#include "runtime/support/secret.h"

#include <cstddef>
#include <filesystem>
#include <functional>
#include <set>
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

/// Writes a file as writeFiles() does, under a name that must be new. False, changing nothing, if
/// the name is taken.
[[nodiscard]] bool createFile(const FileContents &contents);

/// Writes a folder whole or not at all, so that it survives a power cut. `fill` writes its files
/// into .NAME.*.partial, beside it. Of a folder that it replaces, only `oldFiles` are removed.
/// `path` ends in a name that is no link. What the file system refuses is a filesystem_error.
void writeFolder(const std::filesystem::path &path, const std::set<std::filesystem::path> &oldFiles,
                 const std::function<void(const std::filesystem::path &)> &fill);

/// Changes a name within an open folder, so that the change survives a power cut. False, with
/// errno set, if it could not.
[[nodiscard]] bool renameWithin(int folder, const char *from, const char *to);

} // namespace wavegate
