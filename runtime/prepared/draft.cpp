#include "runtime/prepared/draft.h"

#include "runtime/plan/files/plan_files.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>

namespace wavegate::prepared {
namespace {

namespace fs = std::filesystem;

fs::path madeFolder(const fs::path &root, plan::Party party) {
  fs::path path = Folder::pathOf(root, party);
  std::error_code error;
  fs::create_directories(path, error);
  if (error)
    fail(error == std::errc::no_space_on_device ? Fault::Machine : Fault::Usage,
         "cannot make the folder {}: {}", path.string(), error.message());
  return path;
}

std::vector<fs::path> entriesOf(const fs::path &folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), {}};
}

bool hasNameLike(const fs::path &entry, std::initializer_list<const char *> patterns) {
  return std::ranges::any_of(patterns, [&](const char *pattern) {
    return fnmatch(pattern, entry.filename().c_str(), 0) == 0;
  });
}

/// The plan is saved, and cleared, through a folder whose files may be incomplete.
bool isUnfinishedPlan(const fs::path &entry) {
  return hasNameLike(entry, {".plan.cleared", ".plan.[0-9]*.partial"}) &&
         is_directory(symlink_status(entry)) &&
         std::ranges::all_of(entriesOf(entry), [](const fs::path &file) {
           return hasNameLike(file, {"plan.json", "[0-9]*.circuit", "[0-9]*.fmt", "*.partial"}) &&
                  is_regular_file(file);
         });
}

/// Names alone would not tell a user's own `plan` or `tables` from ours.
bool isOwnEntry(const Folder &folder, const fs::path &entry) {
  const std::string name = entry.filename();
  if (name == kTablesFile)
    return folder.hasOwn(kTablesFile, kTablesHeader);
  if (name == kSecretsFile || name == kSpentFile)
    return folder.hasOwn(name.c_str(), kSecretsHeader);
  if (name == kRecordFile || name == kUnfinishedFile)
    return is_regular_file(symlink_status(entry));
  if (name == kPlanFolder)
    return is_directory(symlink_status(entry)) && plan::holdsOnlyAPlan(entry);
  return isUnfinishedPlan(entry);
}

bool isOurs(const Folder &folder) {
  const std::vector<fs::path> entries = entriesOf(folder.path());
  if (!std::ranges::all_of(entries, [&](const fs::path &each) { return isOwnEntry(folder, each); }))
    return false;
  if (entries.size() == (folder.has(kUnfinishedFile) ? 1 : 0))
    return true;
  try {
    const fs::path file = folder.path() / kRecordFile;
    std::ignore = parseRecord(readFile(file, 1 << 20), file);
    return true;
  } catch (const Error &) {
    return false;
  }
}

std::string_view textOf(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

} // namespace

Draft::Draft(const fs::path &root, plan::Party party)
    : folder_(madeFolder(root, party)), record_{.party = party} {
  if (folder_.has(kSecretsFile))
    fail(Fault::Usage, "{} holds a preparation that has not been used; use it, or delete it first",
         folder_.path().string());
  if (!isOurs(folder_))
    fail(Fault::Usage, "cannot prepare in {}: it holds other files", folder_.path().string());
  folder_.checkWrite(fchmod(folder_.descriptor(), S_IRWXU) == 0, "");
  clear();
}

Draft::~Draft() try {
  if (isKept_)
    return;
  clear();
  std::error_code ignored;
  fs::remove(folder_.path(), ignored);
} catch (const std::exception &) {
  return; // The failure that led here is the one to report.
}

void Draft::clear() const {
  // The record goes last, as it shows that the rest is ours.
  for (fs::path entry : entriesOf(folder_.path())) {
    const std::string name = entry.filename();
    if (name == kRecordFile || !isOwnEntry(folder_, entry))
      continue;
    if (name == kSecretsFile || name == kUnfinishedFile || name == kSpentFile)
      folder_.erase(name.c_str());
    // Half a plan could not be told from a user's files, so it goes under the name of a draft.
    if (name == kPlanFolder) {
      const fs::path cleared = folder_.path() / ".plan.cleared";
      if (isUnfinishedPlan(cleared))
        fs::remove_all(cleared);
      fs::rename(std::exchange(entry, cleared), cleared);
    }
    fs::remove_all(entry);
  }
  fs::remove(folder_.path() / kRecordFile);
}

void Draft::describe(Record record, const plan::Plan &plan, std::string_view version) {
  record_ = std::move(record);
  write(kRecordFile, {as_bytes(std::span<const char>(formatRecord(record_)))});
  plan::savePlan(plan, folder_.path() / kPlanFolder, version);
}

void Draft::reserve(uint64_t secretBlocks) {
  const bool hasTables = record_.party == plan::Party::Bob;
  const uint64_t needed = secretBlocks * sizeof(Block) + (hasTables ? record_.tableBytes : 0);
  struct statvfs disk{};
  folder_.checkWrite(fstatvfs(folder_.descriptor(), &disk) == 0, "");
  if (const uint64_t free = uint64_t{disk.f_bavail} * disk.f_frsize; needed > free)
    fail(Fault::Machine, "too little disk: the preparation needs {} MB in {}, and {} MB are free",
         needed / 1'000'000 + 1, folder_.path().string(), free / 1'000'000);
  if (!hasTables)
    return;
  // A file with no name gives its room back however the process ends.
  tables_ = folder_.open(".", O_WRONLY | O_TMPFILE);
  if (!tables_)
    tables_ = folder_.open(kTablesFile, O_WRONLY | O_CREAT | O_EXCL);
  folder_.checkWrite(
      tables_ &&
          (fallocate(tables_.get(), 0, 0, sizeof(Header) + record_.tableBytes) == 0 ||
           errno == EOPNOTSUPP) &&
          writeAll(tables_.get(), {kTablesHeader.data(), kTablesHeader.size()}),
      kTablesFile);
}

void Draft::appendTables(std::span<const Block> rows) {
  checksum_.add(rows);
  folder_.checkWrite(writeAll(tables_.get(), textOf(as_bytes(rows))), kTablesFile);
}

void Draft::finish(std::string id, std::span<const Block> secrets) {
  record_.id = std::move(id);
  record_.secretBlocks = secrets.size();
  if (tables_) {
    record_.tableChecksum = checksum_.value();
    const std::string unnamed = fmt::format("/proc/self/fd/{}", tables_.get());
    folder_.checkWrite(
        fsync(tables_.get()) == 0 &&
            (folder_.has(kTablesFile) || linkat(AT_FDCWD, unnamed.c_str(), folder_.descriptor(),
                                                kTablesFile, AT_SYMLINK_FOLLOW) == 0),
        kTablesFile);
  }
  const std::string record = formatRecord(record_);
  const Seal seal = sealOf(record, secrets);
  write(kRecordFile, {as_bytes(std::span(record))});
  write(kSecretsFile,
        {as_bytes(std::span(kSecretsHeader)), as_bytes(secrets), as_bytes(std::span(seal))});
}

void Draft::write(const char *name, std::initializer_list<std::span<const std::byte>> parts) const {
  const Descriptor file = folder_.open(kUnfinishedFile, O_WRONLY | O_CREAT | O_EXCL);
  for (const std::span<const std::byte> part : parts)
    folder_.checkWrite(file && writeAll(file.get(), textOf(part)), name);
  const int folder = folder_.descriptor();
  folder_.checkWrite(fsync(file.get()) == 0 && renameat(folder, kUnfinishedFile, folder, name) == 0,
                     name);
  folder_.sync();
}

} // namespace wavegate::prepared
