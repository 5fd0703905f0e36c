#pragma once

#include <cstdint>

namespace wavegate::device {

/// What a forecast knows of a party's machine.
struct Circumstances {
  unsigned threads = 1; ///< Of the CPU back end.
  unsigned cores = 1;
  bool hasVaes = false;
  bool sharesMachine = false; ///< With the other party, and so perhaps the GPU too.
  bool isPrepared = false;    ///< No bytes travel, and CUDA starts before the time that counts.
};

/// What a forecast knows of the work.
struct Load {
  uint64_t bytes = 0; ///< That the devices make or read, and the link carries.
  /// On a GPU, for the steps and gates that must run one after another.
  double chainSeconds = 0;
};

/// What one step adds to Load::chainSeconds, if this many of its AND gates wait for each other.
[[nodiscard]] double secondsOfStep(uint32_t andDepth);

/// Whether a large GPU should finish sooner than the CPU, on a link as fast as TLS allows.
[[nodiscard]] bool repaysCuda(const Load &load, const Circumstances &machine);

} // namespace wavegate::device
