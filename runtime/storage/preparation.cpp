#include "runtime/storage/preparation.h"

#include "runtime/plan/files/plan_files.h"
#include "runtime/support/files.h"
#include "runtime/support/option_names.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

namespace wavegate::storage {

Preparation::Preparation(const std::filesystem::path &root, plan::Party party)
    : folder_(Folder::pathOf(root, party)) {
  if (!folder_.has(kRecordFile) || !(folder_.has(kSecretsFile) || folder_.has(kSpentFile)))
    fail(Fault::Input, "{} holds no finished preparation; prepare again", path().string());
  // Nothing is erased until the record has shown that the folder is ours.
  const std::string text = readFile(path() / kRecordFile, kMaxRecordBytes);
  record_ = parseRecord(text, path() / kRecordFile);
  // A run that claimed it, or began to, may have crashed before it could clear up.
  if (folder_.has(kSpentFile)) {
    eraseSpent();
    refuseAsUsed();
  }
  discardLaterPairs();
  readSecrets(text);
  if (record_.party != party)
    fail(Fault::Input, "{} holds {}'s side of a preparation, not {}'s", path().string(),
         plan::nameOf(record_.party), plan::nameOf(party));
  if (record_.hasTables()) {
    const uint64_t bytes = openWithHeader(kTablesFile, kTablesHeader, tables_);
    if (bytes % record_.pairs != 0 || bytes / record_.pairs != record_.tableBytes ||
        record_.tableChecksum.size() != record_.pairs * kChecksumDigits)
      refuse(kTablesFile, "it has the wrong length");
  }
  if (ledger_.emplace(record_).isSpent()) {
    takeSecrets();
    refuseAsCopy();
  }
}

void Preparation::readSecrets(std::string_view record) {
  const uint64_t bytes = openWithHeader(kSecretsFile, kSecretsHeader, secretsFile_);
  if (bytes <= sizeof(Seal) || bytes % sizeof(Block) != 0 ||
      (bytes - sizeof(Seal)) / sizeof(Block) != record_.secretBlocks)
    refuse(kSecretsFile, "it has the wrong length");
  secrets_ = Secrets(record_.secretBlocks);
  Seal seal;
  read(secretsFile_, kSecretsFile, as_writable_bytes(secrets_.blocks()));
  read(secretsFile_, kSecretsFile, as_writable_bytes(std::span(seal)));
  if (sodium_memcmp(seal.data(), sealOf(record, secrets_.blocks()).data(), seal.size()) != 0)
    refuse(kSecretsFile, fmt::format("its checksum, which also covers {}, is wrong", kRecordFile));
}

plan::Plan Preparation::loadPlan() const {
  plan::Plan plan = plan::loadPlan(path() / kPlanFolder);
  if (plan::digest(plan) != record_.planDigest)
    refuse(kPlanFolder, "it is not the plan that was prepared");
  return plan;
}

void Preparation::select(uint64_t firstPair, uint64_t count, uint64_t tableBytesOfJob) {
  if (endSelected_ != 0 || firstPair < record_.firstPair || count == 0)
    throw std::logic_error("a run selects once, and only pairs that are not spent");
  if (tableBytesOfJob != record_.tableBytes)
    refuse(kRecordFile, "its tables do not suit the plan");
  if (const uint64_t left = record_.pairs - std::min<uint64_t>(firstPair, record_.pairs);
      count > left)
    throw Unusable(fmt::format(
        "the preparation {} has {} pair(s) left, and this run needs {}; give fewer records, or "
        "prepare more in another folder with {}",
        path().string(), left, count, option("pairs", "K")));
  firstSelected_ = firstPair;
  endSelected_ = firstPair + count;
  cutter_ = JobCutter(record_.tableBytes / sizeof(Block));
  if (tables_ &&
      lseek(tables_.get(), sizeof(Header) + firstPair * record_.tableBytes, SEEK_SET) < 0)
    fail(Fault::Machine, "cannot read {}: {}", (path() / kTablesFile).string(),
         std::strerror(errno));
}

std::span<const Block> Preparation::secretsOfPairs(uint32_t first, uint32_t end) const {
  const uint64_t each = (record_.secretBlocks - 1) / (record_.pairs - record_.firstPair);
  return secrets_.blocks().subspan(1 + (first - record_.firstPair) * each, (end - first) * each);
}

std::span<const Block> Preparation::secretsOfJobs(uint64_t blocksEach) const {
  if (record_.secretBlocks != 1 + (record_.pairs - record_.firstPair) * blocksEach)
    refuse(kSecretsFile, "it does not suit the plan");
  return secretsOfPairs(firstSelected_, endSelected_);
}

void Preparation::readTables(std::span<Block> rows) {
  read(tables_, kTablesFile, as_writable_bytes(rows));
  cutter_.cut(rows, [&](std::span<const Block> piece, size_t job, bool endsJob) {
    checksum_.add(piece);
    const size_t start = (firstSelected_ + job) * kChecksumDigits;
    if (endsJob && checksum_.finish() != record_.tableChecksum.substr(start, kChecksumDigits))
      refuse(kTablesFile, "its checksum is wrong");
  });
}

void Preparation::claim() {
  if (endSelected_ == 0)
    throw std::logic_error("no pair is selected");
  // What is slow comes before or after the few steps in which a crash would lose the later pairs.
  const bool leavesPairs = endSelected_ < record_.pairs;
  const std::string laterRecord = leavesPairs ? writeLaterPairs() : "";
  takeSecrets();
  if (!ledger_->spend(endSelected_))
    refuseAsCopy();
  const Descriptor spent = folder_.open(kSpentFile, O_WRONLY | O_NOFOLLOW);
  if (leavesPairs)
    keepLaterPairs(laterRecord);
  else
    removeTables();
  folder_.erase(spent, kSpentFile);
}

void Preparation::takeSecrets() const {
  const int folder = folder_.descriptor();
  const bool renamed = renameWithin(folder, kSecretsFile, kSpentFile);
  if (!renamed && errno == ENOENT)
    refuseAsUsed();
  folder_.checkWrite(renamed, kSpentFile);
  // Another run may have spent our secrets and written others, in which case this took those.
  struct stat claimed{};
  struct stat own{};
  if (fstatat(folder, kSpentFile, &claimed, 0) != 0 || fstat(secretsFile_.get(), &own) != 0 ||
      claimed.st_ino != own.st_ino) {
    eraseSpent();
    refuseAsUsed();
  }
}

void Preparation::eraseSpent() const {
  discardLaterPairs();
  if (folder_.hasOwn(kSpentFile, kSecretsHeader))
    folder_.erase(kSpentFile);
  removeTables();
}

void Preparation::discardLaterPairs() const {
  if (folder_.hasOwn(kLaterFile, kSecretsHeader)) {
    folder_.erase(kLaterFile);
    unlinkat(folder_.descriptor(), kLaterFile, 0);
  }
}

void Preparation::removeTables() const {
  // The open file stays readable, and its room comes back when the run ends.
  if (folder_.hasOwn(kTablesFile, kTablesHeader))
    unlinkat(folder_.descriptor(), kTablesFile, 0);
}

std::string Preparation::writeLaterPairs() const {
  const std::span<const Block> later = secretsOfPairs(endSelected_, record_.pairs);
  Secrets secrets(1 + later.size());
  secrets.blocks().front() = commonSecret();
  std::ranges::copy(later, secrets.blocks().begin() + 1);
  Record record = record_;
  record.firstPair = endSelected_;
  record.secretBlocks = secrets.blocks().size();
  std::string text = formatRecord(record);
  folder_.write(kLaterFile, secrets.seal(text));
  return text;
}

void Preparation::keepLaterPairs(std::string_view record) const {
  const int folder = folder_.descriptor();
  folder_.write(kRecordFile, record);
  folder_.checkWrite(unlinkat(folder, kSpentFile, 0) == 0 &&
                         renameWithin(folder, kLaterFile, kSecretsFile),
                     kSecretsFile);
  // The tables of earlier runs give their room back, where the file system has holes.
  if (const Descriptor tables = folder_.open(kTablesFile, O_WRONLY | O_NOFOLLOW); tables && tables_)
    std::ignore = fallocate(tables.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                            sizeof(Header), firstSelected_ * record_.tableBytes);
}

void Preparation::refuse(const char *name, std::string_view problem) const {
  throw Unusable(fmt::format("{} is damaged: {}; delete the preparation and prepare again",
                             (path() / name).string(), problem));
}

void Preparation::refuseAsUsed() const {
  throw Unusable(fmt::format(
      "the preparation {} has already been used, and no pair of it serves twice; prepare again",
      path().string()));
}

void Preparation::refuseAsCopy() const {
  eraseSpent();
  throw Unusable(fmt::format("the preparation {} is a copy of one that has already been used, and "
                             "a second run would give the inputs away; prepare again",
                             path().string()));
}

uint64_t Preparation::openWithHeader(const char *name, const Header &header,
                                     Descriptor &file) const {
  file = folder_.open(name, O_RDONLY);
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0)
    fail(Fault::Input, "cannot read {}: {}", (path() / name).string(), std::strerror(errno));
  Header found;
  read(file, name, as_writable_bytes(std::span(found)));
  if (found != header)
    refuse(name, "it does not start as it should");
  return status.st_size - sizeof(Header);
}

void Preparation::read(const Descriptor &file, const char *name, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::read(file.get(), bytes.data(), bytes.size());
    if (count > 0)
      bytes = bytes.subspan(count);
    else if (count == 0)
      refuse(name, "it ends early");
    else if (errno != EINTR)
      fail(Fault::Machine, "cannot read {}: {}", (path() / name).string(), std::strerror(errno));
  }
}

} // namespace wavegate::storage
