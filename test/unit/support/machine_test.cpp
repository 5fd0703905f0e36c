// The limits of a container, read from copies of the files that Linux shows there.
#include "runtime/support/machine.h"
#include "test/unit/plan/scratch_folder.h"

#include <sched.h>
#include <sys/resource.h>

namespace wavegate {
namespace {

class Machine : public test::InScratchFolder {
protected:
  void put(const std::string &name, std::string_view text) const {
    create_directories((scratch / name).parent_path());
    writeFile(scratch / name, text);
  }

  void mountVersion2(const std::string &group) const {
    put("proc/self/cgroup", "0::" + group + "\n");
    put("proc/self/mountinfo",
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "31 22 0:26 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n");
  }

  /// As Docker does, which mounts the container's own group as the top.
  void mountVersion1() const {
    put("proc/self/cgroup",
        "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f/job\n3:memory:/docker/1f/job\n0::/\n");
    put("proc/self/mountinfo",
        "40 22 0:30 / /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
        "41 22 0:31 /docker/1f /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
        "42 22 0:32 /docker/1f /sys/fs/cgroup/memory ro master:4 - cgroup cgroup rw,memory\n");
  }

  static unsigned affinity() {
    cpu_set_t cores;
    EXPECT_EQ(sched_getaffinity(0, sizeof cores, &cores), 0);
    return CPU_COUNT(&cores);
  }
};

TEST_F(Machine, TheQuotaOfAnyGroupAboveCounts) {
  EXPECT_EQ(usableCores(scratch), affinity());
  mountVersion2("/pods/one/job");
  put("sys/fs/cgroup/pods/one/job/cpu.max", "max 100000\n");
  put("sys/fs/cgroup/pods/two/cpu.max", "1000 100000\n");
  EXPECT_EQ(usableCores(scratch), affinity());
  put("sys/fs/cgroup/pods/one/cpu.max", "150000 100000\n");
  EXPECT_EQ(usableCores(scratch), std::min(affinity(), 2U));
  put("sys/fs/cgroup/pods/cpu.max", "25000 50000\n");
  EXPECT_EQ(usableCores(scratch), 1);
}

TEST_F(Machine, TheQuotaCountsInAGroupNamespace) {
  mountVersion2("/");
  put("sys/fs/cgroup/cpu.max", "100000 100000\n");
  EXPECT_EQ(usableCores(scratch), 1);
}

TEST_F(Machine, TheQuotaCountsInVersion1) {
  mountVersion1();
  for (const std::string group : {"sys/fs/cgroup/cpu,cpuacct/", "sys/fs/cgroup/cpu,cpuacct/job/"}) {
    put(group + "cpu.cfs_period_us", "100000\n");
    put(group + "cpu.cfs_quota_us", "100000\n");
    EXPECT_EQ(usableCores(scratch), 1);
    put(group + "cpu.cfs_quota_us", "-1\n");
    EXPECT_EQ(usableCores(scratch), affinity());
  }
}

TEST_F(Machine, SpareMemoryIsTheLeastThatAnyLimitLeaves) {
  put("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable:    4000 kB\n");
  mountVersion2("/pods/one");
  put("sys/fs/cgroup/pods/one/memory.max", "max\n");
  EXPECT_EQ(spareMemory(scratch), 4'096'000);
  put("sys/fs/cgroup/pods/memory.max", "1000000\n");
  put("sys/fs/cgroup/pods/memory.current", "900000\n");
  put("sys/fs/cgroup/pods/memory.stat",
      "anon 5\nfile 9\ninactive_file 300000\nactive_file 20000\n");
  EXPECT_EQ(spareMemory(scratch), 420'000);
  put("sys/fs/cgroup/pods/memory.current", "2000000\n");
  EXPECT_EQ(spareMemory(scratch), 0);

  mountVersion1();
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "500000\n");
  put("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "400000\n");
  put("sys/fs/cgroup/memory/job/memory.stat", "inactive_file 1\ntotal_inactive_file 7000\n");
  EXPECT_EQ(spareMemory(scratch), 107'000);
}

TEST_F(Machine, SpareMemoryCountsTheLimitOfTheAddressSpace) {
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  const rlimit limit{std::min<rlim_t>(before.rlim_max, rlim_t{1} << 60), before.rlim_max};
  put("proc/self/status", fmt::format("Name:\tx\nVmSize:\t{} kB\n", limit.rlim_cur / 1024 - 8));
  ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
  EXPECT_EQ(spareMemory(scratch) / 1024, 8);
  ASSERT_EQ(setrlimit(RLIMIT_AS, &before), 0);
}

TEST_F(Machine, ThisOneHasMemoryToSpare) {
  EXPECT_GT(spareMemory(), 0);
  EXPECT_LE(spareMemory() / sysconf(_SC_PAGESIZE), sysconf(_SC_PHYS_PAGES));
}

} // namespace
} // namespace wavegate
