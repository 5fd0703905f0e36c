#pragma once

#include "runtime/prepared/record.h"

namespace wavegate::prepared {

/// One side of a preparation in the user's list of those that are spent. The list is kept under
/// $XDG_STATE_HOME, so that a copy of the preparation's folder is spent with it.
class LedgerEntry {
public:
  /// Fails with Fault::Machine if the list cannot be written.
  explicit LedgerEntry(const Record &record);

  [[nodiscard]] bool isSpent() const;
  /// Durably. Of any runs that try, it returns true for one.
  [[nodiscard]] bool spend() const;

private:
  std::filesystem::path path_;
};

} // namespace wavegate::prepared
