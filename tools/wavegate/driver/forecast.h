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

/// Whether a large GPU should finish `job` sooner than the CPU, on a link as fast as TLS allows.
[[nodiscard]] bool repaysCuda(const Job &job, const Circumstances &machine);

} // namespace wavegate::driver
