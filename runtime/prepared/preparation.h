#pragma once

#include "runtime/plan/plan.h"
#include "runtime/prepared/folder.h"
#include "runtime/prepared/ledger.h"
#include "runtime/prepared/record.h"
#include "runtime/support/error.h"
#include "runtime/support/secret.h"

namespace wavegate::prepared {

/// A preparation is damaged or spent.
class Unusable : public Error {
public:
  explicit Unusable(const std::string &message) : Error(Fault::Input, message) {}
};

/// One party's side of a stored preparation. Damage is a Fault::Input that names the file.
class Preparation {
public:
  /// Fails unless the party's folder under `root` holds one that is whole and unused.
  Preparation(const std::filesystem::path &root, plan::Party party);

  [[nodiscard]] const std::filesystem::path &path() const { return folder_.path(); }
  [[nodiscard]] const Record &record() const { return record_; }
  [[nodiscard]] plan::Plan loadPlan() const;
  /// Fails unless there are `count` of them.
  [[nodiscard]] std::span<const Block> secrets(uint64_t count) const;

  /// Bob's next rows, still masked. The call that reads the last one checks them all.
  void readTables(std::span<Block> rows);

  /// Spends the preparation, atomically and durably, and erases its secrets from the disk. Nothing
  /// that depends on an input may be sent before this returns. Of any runs that try, on it or on
  /// a copy, one succeeds.
  void claim();

private:
  [[noreturn]] void refuse(const char *name, std::string_view problem) const;
  [[noreturn]] void refuseAsUsed() const;
  /// Returns the bytes that follow the header.
  uint64_t openWithHeader(const char *name, const Header &header, Descriptor &file) const;
  void read(const Descriptor &file, const char *name, std::span<std::byte> bytes) const;
  void readSecrets(std::string_view record);
  /// Erases the claimed secrets and deletes the tables.
  void removeSpentFiles() const;

  Folder folder_;
  Record record_;
  std::optional<LedgerEntry> ledger_;
  Descriptor secretsFile_;
  SecretVector<Block> secrets_;
  Descriptor tables_;
  uint64_t tableBytesRead_ = 0;
  TableChecksum checksum_;
};

} // namespace wavegate::prepared
