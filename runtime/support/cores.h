#pragma once

#include <sched.h>

#include <algorithm>
#include <thread>

namespace wavegate {

/// The processors that this process may use.
[[nodiscard]] inline unsigned usableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0)
    return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

} // namespace wavegate
