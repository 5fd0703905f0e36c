#include "runtime/support/machine.h"

#include "runtime/support/error.h"
#include "runtime/support/option_names.h"
#include "runtime/support/units.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <iterator>
#include <sstream>
#include <thread>

namespace wavegate {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kKibibyte = 1024;

using Words = std::vector<std::string>;

Words wordsOf(std::istream &&text) { return {std::istream_iterator<std::string>(text), {}}; }

std::optional<uint64_t> numberIn(const Words &words, size_t index) {
  uint64_t number = 0;
  if (index >= words.size() ||
      std::from_chars(words[index].data(), words[index].data() + words[index].size(), number).ec !=
          std::errc())
    return std::nullopt;
  return number;
}

bool isListed(std::string_view name, const std::string &commaList) {
  return (',' + commaList + ',').find(',' + std::string(name) + ',') != std::string::npos;
}

/// This process's group. Version 2 has an empty list of controllers.
std::optional<fs::path> groupOf(std::string_view controller, const fs::path &root) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);)
    if (isListed(controller, controllers))
      return group;
  return std::nullopt;
}

/// The folders of this process's group and of each visible group above it, since the limits of all
/// apply: under `controller` in version 1, and in version 2. `root` holds /proc and /sys.
std::vector<fs::path> cgroupFolders(std::string_view controller, const fs::path &root) {
  // The fields of proc_pid_mountinfo(5). The type, the source and the options end a line.
  constexpr size_t kMountedGroup = 3;
  constexpr size_t kMountPoint = 4;
  constexpr size_t kFewestFields = 10;
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const Words mount = wordsOf(std::istringstream(line));
    if (mount.size() < kFewestFields)
      continue;
    const std::string &type = mount[mount.size() - 3];
    if (type != "cgroup2" && (type != "cgroup" || !isListed(controller, mount.back())))
      continue;
    const auto group = groupOf(type == "cgroup2" ? "" : controller, root);
    if (!group)
      continue;
    folders.push_back(root / fs::path(mount[kMountPoint]).relative_path());
    for (const fs::path &step : group->lexically_relative(mount[kMountedGroup])) {
      if (step == "." || step == "..")
        break;
      folders.push_back(folders.back() / step);
    }
  }
  return folders;
}

/// Word `index` of a file of the kernel's, or nothing unless that is a number of 0 or more.
std::optional<uint64_t> numberAt(const fs::path &file, size_t index = 0) {
  return numberIn(wordsOf(std::ifstream(file)), index);
}

/// The number that follows the word `key`.
std::optional<uint64_t> numberAfter(const fs::path &file, std::string_view key) {
  const Words words = wordsOf(std::ifstream(file));
  return numberIn(words, std::ranges::find(words, key) - words.begin() + 1);
}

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

uint64_t spareIn(const fs::path &group, const MemoryNames &names) {
  const std::optional<uint64_t> limit = numberAt(group / names.limit);
  if (!limit)
    return UINT64_MAX;
  uint64_t use = numberAt(group / names.use).value_or(0);
  for (const char *key : names.cachedFiles)
    use = leftOf(use, numberAfter(group / "memory.stat", key).value_or(0));
  return leftOf(*limit, use);
}

} // namespace

unsigned usableCores(const fs::path &root) {
  cpu_set_t allowed;
  uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : std::thread::hardware_concurrency();
  const auto limit = [&](std::optional<uint64_t> quota, std::optional<uint64_t> period) {
    if (quota && period && *period > 0)
      cores = std::min(cores, (*quota + *period - 1) / *period);
  };
  for (const fs::path &group : cgroupFolders("cpu", root)) {
    limit(numberAt(group / "cpu.max"), numberAt(group / "cpu.max", 1));
    limit(numberAt(group / "cpu.cfs_quota_us"), numberAt(group / "cpu.cfs_period_us"));
  }
  return std::max<uint64_t>(cores, 1);
}

uint64_t spareMemory(const fs::path &root) {
  const std::optional<uint64_t> available = numberAfter(root / "proc/meminfo", "MemAvailable:");
  uint64_t spare = available ? *available * kKibibyte : UINT64_MAX;
  for (const fs::path &group : cgroupFolders("memory", root))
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
