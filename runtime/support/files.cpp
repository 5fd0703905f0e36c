#include "runtime/support/files.h"

#include "runtime/support/descriptor.h"
#include "runtime/support/error.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <list>

namespace wavegate {
namespace {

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

/// New contents of a file, under another name until they are published.
class PendingFile {
public:
  explicit PendingFile(const std::filesystem::path &path) : path_(path) {}
  PendingFile(const PendingFile &) = delete;
  PendingFile &operator=(const PendingFile &) = delete;
  ~PendingFile() {
    if (!partial_.empty())
      unlink(partial_.c_str());
  }

  void write(std::string_view bytes, FileContents::Readers readers) {
    std::error_code unknown;
    if (is_directory(path_, unknown))
      refuseToWrite(path_, EISDIR);
    // Renaming onto a device, a pipe or a link would replace it.
    target_ = is_symlink(path_, unknown) ? canonical(path_, unknown) : path_;
    const bool inPlace = target_.empty() || is_other(path_, unknown);
    const std::string name =
        inPlace ? path_.string() : fmt::format("{}.{}.partial", target_.string(), getpid());
    const Descriptor file(open(name.c_str(),
                               O_WRONLY | O_CLOEXEC | O_CREAT | (inPlace ? O_TRUNC : O_EXCL),
                               readers == FileContents::Readers::Owner ? 0600 : 0666));
    if (file && !inPlace)
      partial_ = name;
    if (!file || !writeAll(file.get(), bytes) || (!inPlace && fsync(file.get()) != 0))
      refuseToWrite(path_, errno);
  }

  void publish() {
    if (!partial_.empty() && rename(partial_.c_str(), target_.c_str()) != 0)
      refuseToWrite(path_, errno);
    partial_.clear();
  }

private:
  const std::filesystem::path &path_;
  std::filesystem::path target_;
  std::string partial_;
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

void writeFiles(std::initializer_list<FileContents> files) {
  std::list<PendingFile> pending;
  for (const FileContents &file : files)
    pending.emplace_back(file.path).write(file.bytes, file.readers);
  for (PendingFile &file : pending)
    file.publish();
}

} // namespace wavegate
