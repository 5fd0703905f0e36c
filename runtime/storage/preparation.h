#pragma once

#include "runtime/plan/plan.h"
#include "runtime/storage/folder.h"
#include "runtime/storage/job_cutter.h"
#include "runtime/storage/ledger.h"
#include "runtime/transport/link.h"

#include <optional>

namespace wavegate::storage {

/// A preparation is damaged or spent.
class Unusable : public transport::ErrorWithReason {
public:
  explicit Unusable(const std::string &message)
      : ErrorWithReason({Fault::Input, message}, transport::Reason::BadPreparation) {}
};

/// One party's side of a stored preparation, opened for one run.
class Preparation {
public:
  /// Fails unless the party's folder under `root` holds one that is whole and has pairs left.
  [[nodiscard]] static std::unique_ptr<Preparation> open(const std::filesystem::path &root,
                                                         plan::Party party) {
    return std::unique_ptr<Preparation>(new Preparation(root, party));
  }

  [[nodiscard]] const std::filesystem::path &path() const { return folder_.path(); }
  /// As it was when the folder was opened.
  [[nodiscard]] const Record &record() const { return record_; }
  [[nodiscard]] plan::Plan loadPlan() const;

  /// Chooses the run's jobs, once and before all that follows. Fails, spending nothing, unless they
  /// are left and have tables of this size.
  void select(uint64_t firstPair, uint64_t count, uint64_t tableBytesOfJob);
  [[nodiscard]] const Block &commonSecret() const { return secrets_.blocks().front(); }
  /// Of the selected jobs. Fails unless each has this many.
  [[nodiscard]] std::span<const Block> secretsOfJobs(uint64_t blocksEach) const;
  /// The selected jobs' next rows, still masked. The call that reads a job's last row checks the
  /// job.
  void readTables(std::span<Block> rows);

  /// Durably spends the selected pairs and all before them, and erases their secrets from the disk.
  /// Nothing that depends on an input may be sent before this returns. Of any runs that try, on
  /// this folder or on a copy, at most one succeeds.
  void claim();

private:
  Preparation(const std::filesystem::path &root, plan::Party party);

  [[noreturn]] void refuse(const char *name, std::string_view problem) const;
  [[noreturn]] void refuseAsUsed() const;
  [[noreturn]] void refuseAsCopy() const;
  /// Returns the bytes that follow the header.
  uint64_t openWithHeader(const char *name, const Header &header, Descriptor &file) const;
  void read(const Descriptor &file, const char *name, std::span<std::byte> bytes) const;
  void readSecrets(std::string_view record);
  [[nodiscard]] std::span<const Block> secretsOfPairs(uint32_t first, uint32_t end) const;
  /// Leaves the folder spent as a whole, atomically.
  void takeSecrets() const;
  void eraseSpent() const;
  void removeTables() const;
  /// Returns the text of their record.
  [[nodiscard]] std::string writeLaterPairs() const;
  void keepLaterPairs(std::string_view record) const;
  void discardLaterPairs() const;

  Folder folder_;
  Record record_;
  std::optional<LedgerEntry> ledger_;
  Descriptor secretsFile_;
  Secrets secrets_;
  uint32_t firstSelected_ = 0;
  uint32_t endSelected_ = 0;
  Descriptor tables_;
  JobCutter cutter_;
  TableChecksum checksum_;
};

} // namespace wavegate::storage
