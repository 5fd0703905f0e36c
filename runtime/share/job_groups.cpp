#include "runtime/share/job_groups.h"

#include "runtime/share/strand.h"

#include <numeric>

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

void addOrder(const std::vector<AndCounts> &ofStrands, GroupLayout &group) {
  std::ranges::transform(ofStrands, std::back_inserter(group.orders.emplace_back()),
                         &AndCounts::supplyWords);
}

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
  addOrder(ands, group);
}

void divideIntoSwaths(JobCache &cache, const protocol::Sizes &sizes, GroupLayout &group) {
  const std::shared_ptr<const schedule::Schedule> schedule = cache.at(sizes);
  const schedule::Layout &layout = schedule->layout();
  group.strands[0] = {{0}};
  std::vector<AndCounts> ands(group.strands.size());
  const auto order = [&] { addOrder(std::exchange(ands, decltype(ands)(ands.size())), group); };
  for (size_t wavefront = 0; wavefront < group.wavefronts.size(); ++wavefront) {
    const uint32_t swaths = group.strandsOf(wavefront);
    if (swaths == 1) {
      ands[0].add(group.wavefronts[wavefront].ands, 1);
      continue;
    }
    order();
    const size_t stage = layout.wavefronts[wavefront].stages.data() - layout.stages.data();
    const std::vector<ClassCode> &classes = cache.codeOf(plan::Party::Alice)[stage].classes;
    const std::vector<uint64_t> &slots = schedule->stageTotals()[stage].classSlots;
    for (uint32_t number = 0; number < swaths; ++number)
      for (size_t i = 0; i < classes.size(); ++i)
        ands[number].add(classes[i].ands, Swath{number, swaths}.of(slots[i]).count());
    order();
  }
  order();
}

} // namespace

uint64_t GroupLayout::supplyWords() const {
  uint64_t words = 0;
  for (const std::vector<uint64_t> &order : orders)
    words = std::reduce(order.begin(), order.end(), words);
  return words;
}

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
  if (group.count == 1 && strands > 1)
    divideIntoSwaths(cache, jobs.sizesOf(first), group);
  else
    divideAmongStrands(std::move(shapes), weight, group);
  return group;
}

size_t countStrands(JobCache &cache, const protocol::Jobs &jobs, uint32_t threads) {
  uint64_t ands = 0;
  uint64_t exchanges = 1;
  uint64_t busy = 1;
  size_t next = 0;
  do {
    const GroupLayout group = layOutGroup(cache, jobs, next, 1);
    for (const Load &load : group.wavefronts) {
      if (group.count == 1 && load.mostSwaths == 1)
        continue;
      ands += load.ands.triples + load.ands.products;
      exchanges += load.exchanges;
      busy = std::max(busy, group.count > 1 ? group.count : load.mostSwaths);
    }
    next += group.count;
  } while (next < jobs.count && jobs.isPortion && jobs.isPortion(0) && jobs.isPortion(next));
  // Even on one core, a second strand works while the first waits.
  return std::clamp<size_t>(
      std::min<uint64_t>({ands / exchanges / kAndsWorthAnExchange, busy, std::max(threads, 2U)}), 1,
      kMaxStrands);
}

} // namespace wavegate::share
