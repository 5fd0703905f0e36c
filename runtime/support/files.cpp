#include "runtime/support/files.h"

#include "runtime/support/descriptor.h"
#include "runtime/support/error.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <list>

namespace wavegate {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPieceBytes = 64 << 10;

/// Whether a failed call is worth another try. Standard streams may be inherited as non-blocking.
bool mayRetry(int descriptor, short event) {
  pollfd ready{descriptor, event, 0};
  return errno == EINTR || (errno == EAGAIN && (poll(&ready, 1, -1) > 0 || errno == EINTR));
}

template <typename Text>
Text readWhole(const std::filesystem::path &path, size_t limit) {
  const bool standardInput = path == "-";
  const std::string name = standardInput ? "standard input" : path.string();
  const Descriptor file(standardInput ? dup(STDIN_FILENO)
                                      : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0)
    fail(Fault::Input, "cannot read {}: {}", name, std::strerror(errno));
  Text bytes;
  SecretVector<char> piece(kPieceBytes);
  for (size_t filled = 0; std::cmp_less_equal(status.st_size, limit);) {
    const ssize_t count = read(file.get(), piece.data(), piece.size());
    if (count == 0)
      return bytes;
    if (count < 0 && mayRetry(file.get(), POLLIN))
      continue;
    if (count < 0)
      fail(Fault::Input, "cannot read {}: {}", name, std::strerror(errno));
    filled += count;
    if (filled > limit)
      break;
    // Growing step by step would hold a long stream twice.
    bytes.reserve(status.st_size > 0 ? status.st_size : filled > kPieceBytes ? limit : filled);
    bytes.append(std::string_view(piece.data(), count));
  }
  fail(Fault::Input, "{} is larger than the limit of {} MiB", name, limit >> 20);
}

/// Where the links lead, even if no file is there yet.
fs::path followLinks(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code unknown;
  for (int links = 0; is_symlink(path, unknown); ++links) {
    if (links == kMostLinks)
      refuseToWrite(path, ELOOP);
    path = path.parent_path() / read_symlink(path, unknown);
  }
  return path;
}

/// The first name beside `target` of which `make` can make something new. A name may be left from
/// a killed process that had this number, or be a user's.
fs::path makeBeside(const fs::path &target, std::string_view prefix, std::string_view purpose,
                    const std::function<bool(const fs::path &)> &make) {
  constexpr size_t kLongestStem = 200;
  const std::string stem = target.filename().string().substr(0, kLongestStem);
  for (int attempt = 0;; ++attempt) {
    fs::path name = target.parent_path() /
                    fmt::format("{}{}.{}.{}.{}", prefix, stem, getpid(), attempt, purpose);
    if (make(name))
      return name;
  }
}

fs::path makeFolderBeside(const fs::path &target, std::string_view purpose) {
  return makeBeside(target, ".", purpose,
                    [](const fs::path &name) { return create_directory(name); });
}

/// A folder that has files cannot be renamed over, so it moves aside first.
void replaceFolder(const fs::path &target, const fs::path &fresh,
                   const std::set<fs::path> &oldFiles) {
  permissions(fresh, status(target).permissions());
  const fs::path old = makeFolderBeside(target, "old");
  std::error_code ignored;
  bool movedAside = false;
  try {
    fs::rename(target, old);
    movedAside = true;
    fs::rename(fresh, target);
  } catch (const fs::filesystem_error &) {
    if (movedAside)
      fs::rename(old, target, ignored);
    else
      fs::remove(old, ignored);
    throw;
  }
  // By name, so that a file that has appeared since the caller looked survives.
  for (const fs::path &file : oldFiles)
    fs::remove(old / file, ignored);
  fs::remove(old, ignored);
}

/// New contents of a file, under another name until they are published.
class PendingFile {
public:
  explicit PendingFile(const FileContents &contents) : contents_(contents) {}
  PendingFile(const PendingFile &) = delete;
  PendingFile &operator=(const PendingFile &) = delete;
  ~PendingFile() {
    if (!partial_.empty())
      unlink(partial_.c_str());
  }

  void write() {
    std::error_code unknown;
    const fs::file_status present = status(contents_.path, unknown);
    if (is_directory(present))
      refuseToWrite(contents_.path, EISDIR);
    target_ = followLinks(contents_.path);
    // Renaming would replace a device or a pipe, and cannot reach an open file that has no name.
    const bool inPlace = is_other(present) || (exists(present) && !exists(target_, unknown));
    const Descriptor file =
        inPlace ? Descriptor(open(contents_.path.c_str(), O_WRONLY | O_CLOEXEC | O_TRUNC))
                : openPartial(exists(present) ? present.permissions() : fs::perms::all);
    check(file && writeAll(file.get(), contents_.bytes) && (inPlace || fsync(file.get()) == 0));
  }

  /// Adds the folder in which a name has changed, if any, to `changed`.
  void replace(std::set<fs::path> &changed) {
    if (partial_.empty())
      return;
    check(rename(partial_.c_str(), target_.c_str()) == 0);
    partial_.clear();
    changed.insert(target_.parent_path());
  }

  /// False if the name is taken. Each of the two ways is missing on some file systems.
  bool create() {
    if (renameat2(AT_FDCWD, partial_.c_str(), AT_FDCWD, target_.c_str(), RENAME_NOREPLACE) != 0) {
      const bool linked = errno != EEXIST && link(partial_.c_str(), target_.c_str()) == 0;
      if (!linked && errno == EEXIST)
        return false;
      check(linked);
      unlink(partial_.c_str());
    }
    partial_.clear();
    return true;
  }

private:
  Descriptor openPartial(fs::perms allowed) {
    const mode_t mode = (contents_.readers == FileContents::Readers::Owner ? 0600 : 0666) &
                        static_cast<mode_t>(allowed);
    Descriptor file;
    partial_ = makeBeside(target_, "", "partial", [&](const fs::path &name) {
      file = Descriptor(open(name.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, mode));
      check(file || errno == EEXIST);
      return static_cast<bool>(file);
    });
    return file;
  }

  void check(bool succeeded) const {
    if (!succeeded)
      refuseToWrite(contents_.path, errno);
  }

  const FileContents &contents_;
  fs::path target_;
  fs::path partial_;
};

} // namespace

bool writeAll(int descriptor, std::string_view bytes) noexcept {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && !mayRetry(descriptor, POLLOUT))
      return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

std::string readFile(const std::filesystem::path &path, size_t limit) {
  return readWhole<std::string>(path, limit);
}

SecretText readSecretFile(const std::filesystem::path &path, size_t limit) {
  return readWhole<SecretText>(path, limit);
}

void refuseToWrite(const std::filesystem::path &path, int cause) {
  const bool badPath = cause == ENOENT || cause == ENOTDIR || cause == EISDIR || cause == EACCES;
  fail(badPath ? Fault::Usage : Fault::Machine, "cannot write {}: {}", path.string(),
       std::strerror(cause));
}

void syncFolder(const std::filesystem::path &folder) {
  const Descriptor names(open((folder / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A folder that may only be written cannot be synced, nor can any on some file systems.
  if ((!names || fsync(names.get()) != 0) && errno != EACCES && errno != EINVAL)
    refuseToWrite(folder, errno);
}

void writeFiles(std::initializer_list<FileContents> files) {
  std::list<PendingFile> pending;
  for (const FileContents &file : files)
    pending.emplace_back(file).write();
  std::set<fs::path> folders;
  for (PendingFile &file : pending)
    file.replace(folders);
  std::ranges::for_each(folders, syncFolder);
}

bool createFile(const FileContents &contents) {
  if (std::error_code unknown; exists(symlink_status(contents.path, unknown)))
    return false;
  PendingFile file(contents);
  file.write();
  if (!file.create())
    return false;
  syncFolder(contents.path.parent_path());
  return true;
}

void writeFolder(const std::filesystem::path &path, const std::set<std::filesystem::path> &oldFiles,
                 const std::function<void(const std::filesystem::path &)> &fill) {
  // A folder that appears while this one is filled must stay.
  const bool replaces = exists(path);
  const fs::path fresh = makeFolderBeside(path, "partial");
  try {
    fill(fresh);
    if (replaces)
      replaceFolder(path, fresh, oldFiles);
    else
      fs::rename(fresh, path);
  } catch (...) {
    std::error_code ignored;
    remove_all(fresh, ignored);
    throw;
  }
  syncFolder(path.parent_path());
}

bool renameWithin(int folder, const char *from, const char *to) {
  return renameat(folder, from, folder, to) == 0 && fsync(folder) == 0;
}

} // namespace wavegate
