#include "runtime/support/cores.h"

#include "runtime/support/cgroups.h"

#include <sched.h>

#include <algorithm>
#include <thread>

namespace wavegate {

unsigned usableCores(const std::filesystem::path &root) {
  cpu_set_t allowed;
  uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : std::thread::hardware_concurrency();
  const auto limit = [&](std::optional<uint64_t> quota, std::optional<uint64_t> period) {
    if (quota && period && *period > 0)
      cores = std::min(cores, (*quota + *period - 1) / *period);
  };
  for (const std::filesystem::path &group : cgroupFolders("cpu", root)) {
    limit(numberAt(group / "cpu.max"), numberAt(group / "cpu.max", 1));
    limit(numberAt(group / "cpu.cfs_quota_us"), numberAt(group / "cpu.cfs_period_us"));
  }
  return std::max<uint64_t>(cores, 1);
}

} // namespace wavegate
