#include "runtime/storage/ledger.h"

#include "runtime/support/descriptor.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/support/hex.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

namespace wavegate::storage {
namespace {

[[noreturn]] void refuseLedger(std::string_view problem) {
  fail(Fault::Machine,
       "cannot record that the preparation is spent: {}; set XDG_STATE_HOME to a folder that lasts",
       problem);
}

[[noreturn]] void refuseLedgerAt(const std::filesystem::path &path) {
  refuseLedger(fmt::format("{}: {}", path.string(), std::strerror(errno)));
}

/// As the XDG Base Directory Specification has it, which ignores relative paths.
std::filesystem::path stateHome() {
  if (const char *state = std::getenv("XDG_STATE_HOME"); state != nullptr && *state == '/')
    return state;
  if (const char *home = std::getenv("HOME"); home != nullptr && *home == '/')
    return std::filesystem::path(home) / ".local/state";
  refuseLedger("HOME is not set");
}

void makeDurableFolders(const std::filesystem::path &folder) {
  if (std::error_code absent; is_directory(folder, absent))
    return;
  makeDurableFolders(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    refuseLedgerAt(folder);
  syncFolder(folder.parent_path());
}

} // namespace

LedgerEntry::LedgerEntry(const Record &record)
    // The hash keeps an id from naming another folder.
    : path_(
          stateHome() / "wavegate/spent-1" /
          fmt::format("{}.{}", sha256(as_bytes(std::span(record.id))), plan::keyOf(record.party))),
      isFolder_(record.pairs > 1), firstPair_(record.firstPair) {
  const std::filesystem::path folder = isFolder_ ? path_ : path_.parent_path();
  makeDurableFolders(folder);
  if (access((folder / ".").c_str(), isFolder_ ? R_OK | W_OK : W_OK) != 0)
    refuseLedgerAt(folder);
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
    refuseLedgerAt(run);
  syncFolder(run.parent_path());
  // Each run looks only after it has made its file, so of two at once at least one sees the other.
  const bool isAlone = countLaterRuns() == 1;
  if (!isAlone)
    unlink(run.c_str());
  return isAlone;
}

} // namespace wavegate::storage
