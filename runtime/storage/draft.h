#pragma once

#include "runtime/storage/folder.h"
#include "runtime/storage/job_cutter.h"

namespace wavegate::storage {

/// One party's side of a preparation while it is written. Unless keep() is called, it removes what
/// it wrote. A full or failing disk is a Fault::Machine.
class Draft {
public:
  /// Makes the party's folder under `root`, or clears one that is spent or unfinished. Fails with
  /// Fault::Usage, changing nothing, if it holds an unused preparation or anything else.
  Draft(const std::filesystem::path &root, plan::Party party);
  Draft(const Draft &) = delete;
  Draft &operator=(const Draft &) = delete;
  ~Draft();

  /// The record's id may be empty. Returns the folder in which the caller is to save the plan.
  [[nodiscard]] std::filesystem::path describe(Record record);
  /// Returns room for the secrets of all jobs, to be filled before finish(). Fails unless the disk
  /// has room for them and, if this is the evaluator's side, for the tables.
  [[nodiscard]] std::span<Block> reserve(uint64_t blocksOfAJob);
  void appendTables(std::span<const Block> rows);
  /// Makes the preparation usable, and durable. `common` is the secret that all jobs have.
  void finish(std::string id, const Block &common);
  void keep() { isKept_ = true; }

private:
  void clear() const;

  Folder folder_;
  Record record_;
  Secrets secrets_;
  Descriptor tables_;
  JobCutter cutter_;
  TableChecksum checksum_;
  bool isKept_ = false;
};

} // namespace wavegate::storage
