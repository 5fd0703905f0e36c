#include "runtime/share/job_groups.h"

#include "runtime/share/bundle.h"

namespace wavegate::share {
namespace {

// Each group pays for all the exchanges again, so groups are as large as memory allows. Results
// are kept only as a group ends, so its gates are limited too, to about a minute's at 1 Gb/s.
constexpr uint64_t kGroupBytes = 512 << 20;
constexpr uint64_t kGroupAndGates = uint64_t{1} << 35;
constexpr size_t kGroupShapes = 2048;
constexpr uint64_t kMaxCohortJobs = kMaxBundleLanes / 4;
constexpr size_t kMaxStrands = 8;
/// An exchange of fewer gates spends more on its system calls than on them.
constexpr uint64_t kAndsWorthAnExchange = 16'000;

struct Shape {
  const JobCache::Need *need;
  std::vector<uint32_t> jobs;

  [[nodiscard]] uint64_t weight() const { return need->totals.andGates + need->totals.slots + 1; }
};

/// Gives each cohort, the heaviest first, to the strand that has least.
void divideAmongStrands(std::vector<Shape> shapes, uint64_t weight, GroupLayout &group) {
  const size_t strands = group.strands.size();
  std::ranges::sort(shapes, {}, [](const Shape &shape) {
    return std::pair(UINT64_MAX - shape.weight(), shape.jobs[0]);
  });
  std::vector<uint64_t> weights(strands);
  std::vector<AndCounts> ands(strands);
  for (const Shape &shape : shapes) {
    // Cohorts of a quarter of a strand's part leave the strands about even.
    const uint64_t most = std::clamp<uint64_t>(
        strands == 1 ? kMaxCohortJobs : weight / strands / 4 / shape.weight(), 1, kMaxCohortJobs);
    for (std::span rest(shape.jobs); !rest.empty();) {
      const std::span jobs = rest.first(std::min(rest.size(), most));
      const size_t lightest = std::ranges::min_element(weights) - weights.begin();
      group.strands[lightest].emplace_back(jobs.begin(), jobs.end());
      weights[lightest] += shape.weight() * jobs.size();
      ands[lightest].add(shape.need->ands, jobs.size());
      rest = rest.subspan(jobs.size());
    }
  }
  std::ranges::transform(ands, std::back_inserter(group.supplyWords), &AndCounts::supplyWords);
}

} // namespace

GroupLayout layOutGroup(JobCache &cache, const protocol::Jobs &jobs, size_t first, size_t strands) {
  GroupLayout group;
  std::vector<Shape> shapes;
  std::map<const JobCache::Need *, size_t> numbers;
  uint64_t weight = 0;
  for (; jobs.mayJoin(first, first + group.count); ++group.count) {
    const JobCache::Need &need = cache.needAt(jobs.sizesOf(first + group.count));
    if (group.count > 0 &&
        (group.memoryBytes + need.memoryBytes > kGroupBytes || weight > kGroupAndGates ||
         (shapes.size() == kGroupShapes && !numbers.contains(&need))))
      break;
    const auto [found, isNew] = numbers.try_emplace(&need, shapes.size());
    if (isNew)
      shapes.push_back({&need});
    shapes[found->second].jobs.push_back(group.count);
    weight += shapes[found->second].weight();
    group.memoryBytes += need.memoryBytes;
    group.bytesBesideMemory = std::max(group.bytesBesideMemory, need.bytesBesideMemory);
  }
  group.wavefronts.resize(shapes.at(0).need->wavefronts.size());
  for (const Shape &shape : shapes)
    for (size_t i = 0; i < group.wavefronts.size(); ++i)
      group.wavefronts[i].add(shape.need->wavefronts[i], shape.jobs.size());
  group.strands.resize(strands);
  divideAmongStrands(std::move(shapes), weight, group);
  return group;
}

size_t countStrands(JobCache &cache, const protocol::Jobs &jobs, uint32_t threads) {
  const GroupLayout group = layOutGroup(cache, jobs, 0, 1);
  uint64_t ands = 0;
  uint64_t exchanges = 1;
  for (const Load &load : group.wavefronts) {
    ands += load.ands.triples + load.ands.products;
    exchanges += load.exchanges;
  }
  // Even on one core, a second strand works while the first waits.
  return std::clamp<size_t>(std::min<uint64_t>({ands / exchanges / kAndsWorthAnExchange,
                                                group.count, std::max(threads, 2U)}),
                            1, kMaxStrands);
}

} // namespace wavegate::share
