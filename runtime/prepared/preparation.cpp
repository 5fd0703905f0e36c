#include "runtime/prepared/preparation.h"

#include "runtime/plan/files/plan_files.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

namespace wavegate::prepared {

Preparation::Preparation(const std::filesystem::path &root, plan::Party party)
    : folder_(Folder::pathOf(root, party)) {
  if (!folder_.has(kRecordFile) || !(folder_.has(kSecretsFile) || folder_.has(kSpentFile)))
    fail(Fault::Input, "{} holds no finished preparation; prepare again", path().string());
  // Nothing is erased until the record has shown that the folder is ours.
  const std::string text = readFile(path() / kRecordFile, 1 << 20);
  record_ = parseRecord(text, path() / kRecordFile);
  if (folder_.has(kSpentFile)) {
    // The run that claimed it may have crashed before it could do this.
    removeSpentFiles();
    refuseAsUsed();
  }
  readSecrets(text);
  if (record_.party != party)
    fail(Fault::Input, "{} holds {}'s side of a preparation, not {}'s", path().string(),
         plan::nameOf(record_.party), plan::nameOf(party));
  if (party == plan::Party::Bob &&
      openWithHeader(kTablesFile, kTablesHeader, tables_) != record_.tableBytes)
    refuse(kTablesFile, "it has the wrong length");
  // A copy of a spent one is refused by its claim, which erases its secrets too.
  if (ledger_.emplace(record_).isSpent())
    claim();
}

void Preparation::readSecrets(std::string_view record) {
  const uint64_t bytes = openWithHeader(kSecretsFile, kSecretsHeader, secretsFile_);
  if (bytes < sizeof(Seal) || bytes % sizeof(Block) != 0 ||
      (bytes - sizeof(Seal)) / sizeof(Block) != record_.secretBlocks)
    refuse(kSecretsFile, "it has the wrong length");
  secrets_.resize(record_.secretBlocks);
  Seal seal;
  read(secretsFile_, kSecretsFile, as_writable_bytes(std::span(secrets_)));
  read(secretsFile_, kSecretsFile, as_writable_bytes(std::span(seal)));
  if (sodium_memcmp(seal.data(), sealOf(record, secrets_).data(), seal.size()) != 0)
    refuse(kSecretsFile, fmt::format("its checksum, which also covers {}, is wrong", kRecordFile));
}

plan::Plan Preparation::loadPlan() const {
  plan::Plan plan = plan::loadPlan(path() / kPlanFolder);
  if (plan::digest(plan) != record_.planDigest)
    refuse(kPlanFolder, "it is not the plan that was prepared");
  return plan;
}

std::span<const Block> Preparation::secrets(uint64_t count) const {
  if (count != secrets_.size())
    refuse(kSecretsFile, "it does not suit the plan");
  return secrets_;
}

void Preparation::readTables(std::span<Block> rows) {
  read(tables_, kTablesFile, as_writable_bytes(rows));
  checksum_.add(rows);
  tableBytesRead_ += rows.size_bytes();
  if (tableBytesRead_ == record_.tableBytes && checksum_.value() != record_.tableChecksum)
    refuse(kTablesFile, "its checksum is wrong");
}

void Preparation::claim() {
  const int folder = folder_.descriptor();
  const bool renamed = renameat(folder, kSecretsFile, folder, kSpentFile) == 0;
  if (!renamed && errno == ENOENT)
    refuseAsUsed();
  folder_.checkWrite(renamed, kSpentFile);
  folder_.sync();
  // Another run may have spent ours and prepared anew, in which case this claimed the new one.
  struct stat claimed{};
  struct stat own{};
  const bool isOwn = fstatat(folder, kSpentFile, &claimed, 0) == 0 &&
                     fstat(secretsFile_.get(), &own) == 0 && claimed.st_ino == own.st_ino;
  removeSpentFiles();
  if (!isOwn)
    refuseAsUsed();
  if (!ledger_->spend())
    throw Unusable(
        fmt::format("the preparation {} is a copy of one that has already been used, and "
                    "a second run would give the inputs away; prepare again",
                    path().string()));
}

void Preparation::removeSpentFiles() const {
  if (folder_.hasOwn(kSpentFile, kSecretsHeader))
    folder_.erase(kSpentFile);
  // The open file stays readable, and its room comes back when the run ends.
  if (folder_.hasOwn(kTablesFile, kTablesHeader))
    unlinkat(folder_.descriptor(), kTablesFile, 0);
}

void Preparation::refuse(const char *name, std::string_view problem) const {
  throw Unusable(fmt::format("{} is damaged: {}; delete the preparation and prepare again",
                             (path() / name).string(), problem));
}

void Preparation::refuseAsUsed() const {
  throw Unusable(fmt::format(
      "the preparation {} has already been used, and serves one run only; prepare again",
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

} // namespace wavegate::prepared
