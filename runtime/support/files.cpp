#include "runtime/support/files.h"

#include "runtime/support/descriptor.h"
#include "runtime/support/error.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace wavegate {
namespace {

[[noreturn]] void failToWrite(const std::filesystem::path &path, int cause) {
  const bool badPath = cause == ENOENT || cause == ENOTDIR || cause == EISDIR || cause == EACCES;
  fail(badPath ? Fault::Usage : Fault::Machine, "cannot write {}: {}", path.string(),
       std::strerror(cause));
}

void appendUtf8(std::string &text, uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int tail = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xff80 >> tail | code >> 6 * tail);
  for (int i = tail - 1; i >= 0; --i)
    text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

std::string fromUtf16(std::string_view bytes, bool bigEndian) {
  const auto unit = [&](size_t at) -> uint32_t {
    return static_cast<uint8_t>(bytes[at + bigEndian]) |
           static_cast<uint8_t>(bytes[at + !bigEndian]) << 8;
  };
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    appendUtf8(text, code);
  }
  return text;
}

} // namespace

bool writeAll(int descriptor, std::string_view bytes) noexcept {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR)
      return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

std::string readFile(const std::filesystem::path &path, size_t limit) {
  const bool standardInput = path == "-";
  const std::string name = standardInput ? "standard input" : path.string();
  const Descriptor file(standardInput ? dup(STDIN_FILENO)
                                      : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0)
    fail(Fault::Input, "cannot read {}: {}", name, std::strerror(errno));
  std::string bytes;
  size_t filled = 0;
  // One spare byte shows the end of a regular file without a second allocation.
  size_t room = std::max<size_t>(status.st_size + 1, 4096);
  while (filled <= limit && static_cast<size_t>(status.st_size) <= limit) {
    if (filled == room)
      room *= 2;
    bytes.resize(std::min(room, limit + 1));
    const ssize_t count = read(file.get(), bytes.data() + filled, bytes.size() - filled);
    if (count == 0) {
      bytes.resize(filled);
      return bytes;
    }
    if (count < 0 && errno != EINTR)
      fail(Fault::Input, "cannot read {}: {}", name, std::strerror(errno));
    filled += std::max<ssize_t>(count, 0);
  }
  fail(Fault::Input, "{} is larger than the limit of {} MiB", name, limit >> 20);
}

void writeFile(const std::filesystem::path &path, std::string_view bytes) {
  std::error_code ignored;
  // Renaming onto a device, a pipe or a link would replace it.
  const bool inPlace = is_other(path, ignored) || is_symlink(path, ignored);
  const std::string target =
      inPlace ? path.string() : fmt::format("{}.{}.partial", path.string(), getpid());
  const int flags = O_WRONLY | O_CLOEXEC | O_CREAT | (inPlace ? O_TRUNC : O_EXCL);
  const Descriptor file(open(target.c_str(), flags, 0666));
  if (file.get() < 0)
    failToWrite(path, errno);
  if (writeAll(file.get(), bytes) &&
      (inPlace || (fsync(file.get()) == 0 && rename(target.c_str(), path.c_str()) == 0)))
    return;
  const int cause = errno;
  if (!inPlace)
    unlink(target.c_str());
  failToWrite(path, cause);
}

std::string decodeText(std::string bytes) {
  const bool bigEndian = bytes.starts_with("\xfe\xff");
  if ((bigEndian || bytes.starts_with("\xff\xfe")) && bytes.size() % 2 == 0)
    return fromUtf16(std::string_view(bytes).substr(2), bigEndian);
  if (bytes.starts_with("\xef\xbb\xbf"))
    bytes.erase(0, 3);
  return bytes;
}

} // namespace wavegate
