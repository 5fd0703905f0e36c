#include "runtime/storage/draft.h"

#include "runtime/plan/files/plan_files.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

namespace wavegate::storage {
namespace {

namespace fs = std::filesystem;

constexpr const char *kClearedPlan = ".plan.cleared";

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
  return hasNameLike(entry, {kClearedPlan, ".plan.[0-9]*.partial"}) &&
         is_directory(symlink_status(entry)) &&
         std::ranges::all_of(entriesOf(entry), [](const fs::path &file) {
           return hasNameLike(file, {"plan.json", "[0-9]*.circuit", "[0-9]*.fmt", "*.partial"}) &&
                  is_regular_file(file);
         });
}

/// What a crash leaves of the record or the secrets while they are written.
bool isUnfinishedFile(const fs::path &entry) {
  return hasNameLike(entry, {"preparation.json.[0-9]*.partial", "secrets.[0-9]*.partial",
                             "wavegate.partial"}) &&
         is_regular_file(symlink_status(entry));
}

/// Names alone would not tell a user's own `plan` or `tables` from ours.
bool isOwnEntry(const Folder &folder, const fs::path &entry) {
  const std::string name = entry.filename();
  if (name == kTablesFile)
    return folder.hasOwn(kTablesFile, kTablesHeader);
  if (name == kSecretsFile || name == kSpentFile)
    return folder.hasOwn(name.c_str(), kSecretsHeader);
  if (name == kRecordFile)
    return is_regular_file(symlink_status(entry));
  if (name == kPlanFolder)
    return is_directory(symlink_status(entry)) && plan::holdsOnlyAPlan(entry);
  return isUnfinishedFile(entry) || isUnfinishedPlan(entry);
}

bool isOurs(const Folder &folder) {
  const std::vector<fs::path> entries = entriesOf(folder.path());
  if (!std::ranges::all_of(entries, [&](const fs::path &each) { return isOwnEntry(folder, each); }))
    return false;
  if (std::ranges::all_of(entries, isUnfinishedFile))
    return true;
  try {
    const fs::path file = folder.path() / kRecordFile;
    std::ignore = parseRecord(readFile(file, kMaxRecordBytes), file);
    return true;
  } catch (const Error &) {
    return false;
  }
}

} // namespace

Draft::Draft(const fs::path &root, plan::Party party)
    : folder_(madeFolder(root, party)), record_{.party = party} {
  if (folder_.has(kSecretsFile))
    fail(Fault::Usage, "{} holds a preparation that has not been used; use it, or delete it first",
         folder_.path().string());
  if (!isOurs(folder_))
    fail(Fault::Usage,
         "cannot prepare in {}: it holds other files; move them, or name another folder",
         folder_.path().string());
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
    if (name == kSecretsFile || name == kSpentFile || isUnfinishedFile(entry))
      folder_.erase(name.c_str());
    // Half a plan could not be told from a user's files, so it goes under the name of a draft.
    if (name == kPlanFolder) {
      entry = folder_.path() / kClearedPlan;
      if (isUnfinishedPlan(entry))
        fs::remove_all(entry);
      folder_.checkWrite(renameWithin(folder_.descriptor(), kPlanFolder, kClearedPlan),
                         kPlanFolder);
    }
    fs::remove_all(entry);
  }
  fs::remove(folder_.path() / kRecordFile);
}

fs::path Draft::describe(Record record) {
  record_ = std::move(record);
  cutter_ = JobCutter(record_.tableBytes / sizeof(Block));
  writeFiles({{folder_.path() / kRecordFile, formatRecord(record_), FileContents::Readers::Owner}});
  return folder_.path() / kPlanFolder;
}

std::span<Block> Draft::reserve(uint64_t blocksOfAJob) {
  // The product may not fit 64 bits.
  const double needed = static_cast<double>(record_.pairs) *
                        static_cast<double>(blocksOfAJob * sizeof(Block) +
                                            (record_.hasTables() ? record_.tableBytes : 0));
  struct statvfs disk{};
  folder_.checkWrite(fstatvfs(folder_.descriptor(), &disk) == 0, "");
  if (const uint64_t free = uint64_t{disk.f_bavail} * disk.f_frsize;
      needed > static_cast<double>(free))
    fail(Fault::Machine,
         "too little disk: the preparation needs {:.0f} MB in {}, and {} MB are free",
         std::ceil(needed / 1e6), folder_.path().string(), free / 1'000'000);
  if (record_.hasTables()) {
    // A file with no name gives its room back however the process ends.
    tables_ = folder_.open(".", O_WRONLY | O_TMPFILE);
    if (!tables_)
      tables_ = folder_.open(kTablesFile, O_WRONLY | O_CREAT | O_EXCL);
    const uint64_t length = sizeof(Header) + record_.pairs * record_.tableBytes;
    folder_.checkWrite(tables_ &&
                           (fallocate(tables_.get(), 0, 0, length) == 0 || errno == EOPNOTSUPP) &&
                           writeAll(tables_.get(), {kTablesHeader.data(), kTablesHeader.size()}),
                       kTablesFile);
  }
  secrets_ = Secrets(1 + record_.pairs * blocksOfAJob);
  return secrets_.blocks().subspan(1);
}

void Draft::appendTables(std::span<const Block> rows) {
  cutter_.cut(rows, [&](std::span<const Block> piece, size_t /*job*/, bool endsJob) {
    checksum_.add(piece);
    if (endsJob)
      record_.tableChecksum += checksum_.finish();
  });
  const std::string_view bytes(reinterpret_cast<const char *>(rows.data()), rows.size_bytes());
  folder_.checkWrite(writeAll(tables_.get(), bytes), kTablesFile);
}

void Draft::finish(std::string id, const Block &common) {
  record_.id = std::move(id);
  secrets_.blocks().front() = common;
  if (tables_) {
    // A job without tables has no last row to end its checksum.
    for (uint32_t job = 0; record_.tableBytes == 0 && job < record_.pairs; ++job)
      record_.tableChecksum += checksum_.finish();
    const std::string unnamed = fmt::format("/proc/self/fd/{}", tables_.get());
    folder_.checkWrite(
        fsync(tables_.get()) == 0 &&
            (folder_.has(kTablesFile) || linkat(AT_FDCWD, unnamed.c_str(), folder_.descriptor(),
                                                kTablesFile, AT_SYMLINK_FOLLOW) == 0),
        kTablesFile);
  }
  record_.secretBlocks = secrets_.blocks().size();
  const std::string text = formatRecord(record_);
  folder_.write(kRecordFile, text);
  folder_.write(kSecretsFile, secrets_.seal(text));
}

} // namespace wavegate::storage
