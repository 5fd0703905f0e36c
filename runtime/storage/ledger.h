#pragma once

#include "runtime/storage/record.h"
#include "runtime/storage/state_folder.h"

namespace wavegate::storage {

/// One side of a preparation in the user's list of what is spent. The list is kept under
/// $XDG_STATE_HOME, so that a copy of the preparation's folder is spent with it. The entry of a
/// single pair is an empty file. That of several is a folder with an empty file for each run, named
/// after the number of pairs that were spent when it began to send.
class LedgerEntry {
public:
  /// Fails with Fault::Machine if the list cannot be written.
  explicit LedgerEntry(const Record &record);

  /// Whether a run has spent a pair that the record counts as left.
  [[nodiscard]] bool isSpent() const { return countLaterRuns() != 0; }
  /// Durably spends the pairs before `endPair`. Of any runs that try with the same record, it
  /// returns true for at most one.
  [[nodiscard]] bool spend(uint32_t endPair) const;

private:
  [[nodiscard]] size_t countLaterRuns() const;

  bool isFolder_;
  uint32_t firstPair_;
  StateFolder folder_;
  std::filesystem::path path_;
};

} // namespace wavegate::storage
