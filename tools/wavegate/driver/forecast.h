#pragma once

#include "tools/wavegate/driver/job.h"

namespace wavegate::driver {

/// What a forecast knows of a party's machine.
struct Circumstances {
  unsigned threads = 1; ///< Of the CPU back end.
  unsigned cores = 1;
  bool hasVaes = false;
  bool sharesMachine = false; ///< With the other party, and so perhaps the GPU too.
  bool isPrepared = false;    ///< No tables travel, and CUDA starts before the time that counts.
};

/// What a forecast knows of the work.
struct Load {
  uint64_t tableBytes = 0;
  /// On a GPU, for the steps and gates that must run one after another.
  double chainSeconds = 0;
};

[[nodiscard]] Load loadOf(const plan::Plan &plan, const schedule::Schedule &schedule);

/// Whether a large GPU should finish sooner than the CPU, on a link as fast as TLS allows.
[[nodiscard]] bool repaysCuda(const Load &load, const Circumstances &machine);

} // namespace wavegate::driver
