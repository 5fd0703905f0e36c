#include "runtime/prepared/ledger.h"

#include "runtime/support/descriptor.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/support/hex.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>

namespace wavegate::prepared {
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
          fmt::format("{}.{}", sha256(as_bytes(std::span(record.id))), plan::keyOf(record.party))) {
  makeDurableFolders(path_.parent_path());
  if (access((path_.parent_path() / ".").c_str(), W_OK) != 0)
    refuseLedgerAt(path_.parent_path());
}

bool LedgerEntry::isSpent() const { return access(path_.c_str(), F_OK) == 0; }

bool LedgerEntry::spend() const {
  const Descriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR));
  if (!file && errno == EEXIST)
    return false;
  if (!file || fsync(file.get()) != 0)
    refuseLedgerAt(path_);
  syncFolder(path_.parent_path());
  return true;
}

} // namespace wavegate::prepared
