#include "runtime/support/memory.h"

#include "runtime/support/cgroups.h"
#include "runtime/support/error.h"
#include "runtime/support/option_names.h"
#include "runtime/support/units.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>

namespace wavegate {
namespace {

constexpr uint64_t kKibibyte = 1024;

std::string memoryRemedy() {
  return "agree on smaller sizes, and bound the peer's with " + option("maxima");
}

/// What each version of control groups calls its figures.
struct MemoryNames {
  const char *limit;
  const char *use;
  std::array<const char *, 2> cachedFiles; ///< Part of the use, but given back on demand.
};
constexpr std::array<MemoryNames, 2> kMemoryNames = {{
    {"memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file", "total_inactive_file"}},
    {"memory.max", "memory.current", {"active_file", "inactive_file"}},
}};

uint64_t leftOf(uint64_t whole, uint64_t part) { return whole - std::min(whole, part); }

uint64_t spareIn(const std::filesystem::path &group, const MemoryNames &names) {
  const std::optional<uint64_t> limit = numberAt(group / names.limit);
  if (!limit)
    return UINT64_MAX;
  uint64_t use = numberAt(group / names.use).value_or(0);
  for (const char *key : names.cachedFiles)
    use = leftOf(use, numberAfter(group / "memory.stat", key).value_or(0));
  return leftOf(*limit, use);
}

} // namespace

uint64_t spareMemory(const std::filesystem::path &root) {
  const std::optional<uint64_t> available = numberAfter(root / "proc/meminfo", "MemAvailable:");
  uint64_t spare = available ? *available * kKibibyte : UINT64_MAX;
  for (const std::filesystem::path &group : cgroupFolders("memory", root))
    for (const MemoryNames &names : kMemoryNames)
      spare = std::min(spare, spareIn(group, names));
  for (const auto &[resource, key] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    const uint64_t use = numberAfter(root / "proc/self/status", key).value_or(0) * kKibibyte;
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      spare = std::min(spare, leftOf(limit.rlim_cur, use));
  }
  return spare;
}

uint64_t peakResidentBytes() {
  // getrusage() would also count what the process held before it became this program.
  return numberAfter("/proc/self/status", "VmHWM:").value_or(0) * kKibibyte;
}

void requireMemory(double bytes, std::string_view what) {
  if (const uint64_t spare = spareMemory(); bytes > spare)
    fail(Fault::Machine, "not enough memory: {} need {}, and this machine can spare {}; {}", what,
         formatQuantity(bytes, "B"), formatQuantity(spare, "B"), memoryRemedy());
}

void MemoryWatch::check() {
  const uint64_t spare = spareMemory();
  if (!reserve_)
    reserve_ = spare / 8;
  if (spare < *reserve_)
    fail(Fault::Machine, "not enough memory to compile the program at these sizes; {}",
         memoryRemedy());
}

} // namespace wavegate
