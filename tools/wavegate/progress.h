#pragma once

#include "runtime/support/stopwatch.h"

#include <cstdint>

namespace wavegate::command {

/// Shows progress on standard error: a bar on a terminal, and otherwise a line every few seconds.
/// It shows nothing in its first second, and if it shows anything it ends at 100%.
class ProgressBar {
public:
  enum class Tables { AreSent, AreOnlyCounted };
  ProgressBar(Tables tables, uint64_t andGates) : tables_(tables), andGates_(andGates) {}

  /// In table bytes. The last call has done == total.
  void update(uint64_t done, uint64_t total);

private:
  Tables tables_;
  uint64_t andGates_;
  Stopwatch watch_;
  double nextShowing_ = 1;
  bool finished_ = false;
};

} // namespace wavegate::command
