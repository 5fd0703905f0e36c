// A party's figures of a run.
#pragma once

#include "runtime/protocol/stats.h"

namespace wavegate::driver {

struct Report {
  enum class Kind { Whole, Preparing, Prepared };

  Kind kind = Kind::Whole;
  protocol::Phase read;
  protocol::Phase meet;
  protocol::Phase compile;
  protocol::RunStats run;
  double releaseSeconds = 0;

  /// One object.
  [[nodiscard]] std::string json() const;
  /// One line.
  [[nodiscard]] std::string summary() const;
};

} // namespace wavegate::driver
