#include "runtime/storage/ledger.h"

#include "runtime/support/descriptor.h"
#include "runtime/support/files.h"
#include "runtime/support/hex.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

namespace wavegate::storage {
namespace {

/// The hash keeps an id from naming another folder.
std::string entryNameOf(const Record &record) {
  return fmt::format("{}.{}", sha256(as_bytes(std::span(record.id))), plan::keyOf(record.party));
}

} // namespace

LedgerEntry::LedgerEntry(const Record &record)
    : isFolder_(record.pairs > 1), firstPair_(record.firstPair),
      folder_(isFolder_ ? "spent-1/" + entryNameOf(record) : "spent-1",
              "that the preparation is spent"),
      path_(isFolder_ ? folder_.path() : folder_.path() / entryNameOf(record)) {
  if (access((folder_.path() / ".").c_str(), isFolder_ ? R_OK | W_OK : W_OK) != 0)
    folder_.refuseAt(folder_.path());
}

size_t LedgerEntry::countLaterRuns() const {
  if (!isFolder_)
    return access(path_.c_str(), F_OK) == 0 ? 1 : 0;
  return std::ranges::count_if(std::filesystem::directory_iterator(path_), [&](const auto &run) {
    return std::strtoull(run.path().filename().c_str(), nullptr, 10) > firstPair_;
  });
}

bool LedgerEntry::spend(uint32_t endPair) const {
  const std::filesystem::path run = isFolder_ ? path_ / std::to_string(endPair) : path_;
  const Descriptor file(open(run.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR));
  if (!file && errno == EEXIST)
    return false;
  if (!file || fsync(file.get()) != 0)
    folder_.refuseAt(run);
  syncFolder(run.parent_path());
  // Each run looks only after it has made its file, so of two at once at least one sees the other.
  const bool isAlone = countLaterRuns() == 1;
  if (!isAlone)
    unlink(run.c_str());
  return isAlone;
}

} // namespace wavegate::storage
