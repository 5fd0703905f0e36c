#include "runtime/storage/folder.h"

#include "runtime/support/blake2b.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace wavegate::storage {

Seal sealOf(std::string_view record, std::span<const Block> secrets) {
  const std::array<uint64_t, 1> length{record.size()};
  return Blake2b<sizeof(Seal)>().add(length).add(record).add(secrets).finish();
}

std::string_view Secrets::seal(std::string_view record) {
  const std::span bytes(reinterpret_cast<char *>(file_.data()), file_.size() * sizeof(Block));
  std::ranges::copy(kSecretsHeader, bytes.begin());
  std::ranges::copy(sealOf(record, blocks()), bytes.last(sizeof(Seal)).begin());
  return {bytes.data(), bytes.size()};
}

TableChecksum::TableChecksum() : state_(XXH3_createState(), XXH3_freeState) {
  if (!state_)
    throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void TableChecksum::add(std::span<const Block> rows) {
  XXH3_128bits_update(state_.get(), rows.data(), rows.size_bytes());
}

std::string TableChecksum::finish() {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  XXH3_128bits_reset(state_.get());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::filesystem::path Folder::pathOf(const std::filesystem::path &root, plan::Party party) {
  return root / plan::keyOf(party);
}

Folder::Folder(std::filesystem::path path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (!descriptor_)
    fail(Fault::Input, "cannot open the preparation {}: {}", path_.string(), std::strerror(errno));
  // Some network file systems have no such locks. The claim does not rest on this one.
  if (flock(descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail(Fault::Input, "the preparation {} is in use by another run", path_.string());
}

bool Folder::has(const char *name) const {
  struct stat status{};
  return fstatat(descriptor(), name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

bool Folder::hasOwn(const char *name, const Header &header) const {
  const Descriptor file = open(name, O_RDONLY | O_NOFOLLOW);
  Header start{};
  const ssize_t count = file ? pread(file.get(), start.data(), start.size(), 0) : -1;
  return count >= 0 &&
         (start == Header() || std::equal(start.begin(), start.begin() + count, header.begin()));
}

Descriptor Folder::open(const char *name, int flags) const {
  // O_NONBLOCK does nothing to a file, and keeps a pipe in its place from hanging the run.
  return Descriptor(openat(descriptor(), name, flags | O_CLOEXEC | O_NONBLOCK, S_IRUSR | S_IWUSR));
}

void Folder::write(const char *name, std::string_view bytes) const {
  // The folder may have been moved since it was opened.
  const std::filesystem::path here =
      std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor()));
  writeFiles({{here / name, bytes, FileContents::Readers::Owner}});
}

void Folder::erase(const char *name) const {
  if (const Descriptor file = open(name, O_WRONLY | O_NOFOLLOW); file || errno != ENOENT)
    erase(file, name);
}

void Folder::erase(const Descriptor &file, const char *name) const {
  struct stat status{};
  checkWrite(file && fstat(file.get(), &status) == 0, name);
  const std::string zeros(1 << 16, '\0');
  for (off_t left = status.st_size; left > 0; left -= std::ssize(zeros))
    checkWrite(writeAll(file.get(), std::string_view(zeros).substr(0, left)), name);
  checkWrite(fsync(file.get()) == 0 && ftruncate(file.get(), 0) == 0, name);
}

void Folder::checkWrite(bool succeeded, const char *name) const {
  if (!succeeded)
    fail(Fault::Machine, "cannot write {}: {}", (path_ / name).string(), std::strerror(errno));
}

} // namespace wavegate::storage
