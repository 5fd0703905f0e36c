#include "compiler/emit/shorten_steps.h"

#include "compiler/circuit/lookahead.h"
#include "compiler/circuit/rewrite.h"
#include "compiler/emit/extract.h"
#include "compiler/emit/parts.h"

namespace wavegate::emit {
namespace {

/// A class with less than this part of the slots of its step's largest is missing from many slices,
/// so the others do not settle for its depth.
constexpr double kLeastPartThatCounts = 0.25;

struct Member {
  Member(const Draft &plan, const plan::Stage &home, plan::SlotClass &source)
      : stage(home), slots(source), origins(plan::originsOf(plan, slots)),
        lookahead(plan.circuits[slots.circuit], origins) {}

  /// Within `depth` levels or its least, and then with the gates that those levels can spare.
  [[nodiscard]] plan::Circuit within(uint32_t depth) const {
    plan::Circuit shallow = lookahead.within(depth, slots.callResults);
    std::vector<uint32_t> marked = slots.callResults;
    std::vector<uint32_t> lines;
    plan::Circuit smaller =
        circuit::rewrite(shallow, marked, lines, std::max(depth, shallow.andDepth()));
    // Rewriting counts every AND as a level, so it may spend those that take none on shares.
    if (circuit::depthOnShares(smaller, origins) > std::max(depth, lookahead.leastDepth()))
      return shallow;
    slots.callResults = std::move(marked);
    return smaller;
  }

  const plan::Stage &stage;
  plan::SlotClass &slots;
  std::vector<plan::Origins> origins;
  circuit::Lookahead lookahead;
};

std::deque<Member> membersOf(const Draft &plan, std::span<plan::Stage *const> stages) {
  std::deque<Member> members;
  for (plan::Stage *stage : stages)
    for (plan::SlotClass &slots : stage->classes)
      if (plan.circuits[slots.circuit].andCount() > 0)
        members.emplace_back(plan, *stage, slots);
  return members;
}

uint32_t leastDepthOf(const Draft &plan, const std::deque<Member> &members) {
  grid::Unit unit; // For regions over the sizes.
  unit.sizes = plan.sizes;
  std::vector<double> counts;
  counts.reserve(members.size());
  for (const Member &member : members)
    counts.push_back(llvm::any_of(member.stage.schedule, std::identity())
                         ? estimateSlots(unit, member.stage, member.slots)
                         : 1);
  const double most = counts.empty() ? 0 : std::ranges::max(counts);
  uint32_t depth = 0;
  for (const auto [member, count] : llvm::zip_equal(members, counts))
    if (count >= most * kLeastPartThatCounts)
      depth = std::max(depth, member.lookahead.leastDepth());
  return depth;
}

void shortenStep(Draft &plan, std::span<plan::Stage *const> stages) {
  const std::deque<Member> members = membersOf(plan, stages);
  const uint32_t depth = leastDepthOf(plan, members);
  // The members refer to the plan's circuits, so none is added until all are built.
  std::vector<plan::Circuit> circuits;
  circuits.reserve(members.size());
  for (const Member &member : members)
    circuits.push_back(member.within(depth));
  for (const auto [member, circuit] : llvm::zip_equal(members, circuits))
    member.slots.circuit = addCircuit(plan, std::move(circuit), {});
}

bool takesSteps(const plan::Stage &stage) {
  return !stage.computedBy && stage.pace != plan::Pace::Ahead;
}

/// Whether something that the class writes comes back to it.
bool isOnCycle(const plan::SlotClass &slots, std::span<const plan::Stage> wavefront) {
  std::set<size_t> reached;
  const auto follow = [&](const plan::SlotClass &writer) {
    for (const plan::Access &write : writer.writes)
      reached.insert(write.store);
  };
  const auto isReached = [&](const plan::SlotClass &reader) {
    return llvm::any_of(reader.reads,
                        [&](const plan::Access &read) { return reached.contains(read.store); });
  };
  follow(slots);
  for (size_t before = 0; before != reached.size() && !isReached(slots);) {
    before = reached.size();
    for (const plan::Stage &stage : wavefront)
      llvm::for_each(llvm::make_filter_range(stage.classes, isReached), follow);
  }
  return isReached(slots);
}

/// On shares the slices of a recurrence overlap, unless it has a serial stage, so that they wait
/// only for its cycles.
std::vector<plan::Stage *> stagesThatSetThePace(std::span<plan::Stage> wavefront) {
  std::vector<plan::Stage *> all;
  std::vector<plan::Stage *> onCycles;
  bool overlaps = true;
  for (plan::Stage &stage : llvm::make_filter_range(wavefront, takesSteps)) {
    all.push_back(&stage);
    if (llvm::any_of(stage.classes,
                     [&](const plan::SlotClass &slots) { return isOnCycle(slots, wavefront); }))
      onCycles.push_back(&stage);
    overlaps = overlaps && stage.pace != plan::Pace::Serial;
  }
  return overlaps && !onCycles.empty() ? onCycles : all;
}

std::map<std::string, uint32_t> depthsByStage(const plan::Plan &plan) {
  std::map<std::string, uint32_t> depths;
  for (const plan::Stage &stage : plan.stages) {
    uint32_t &depth = depths[stage.name];
    for (const plan::SlotClass &slots : stage.classes)
      if (takesSteps(stage))
        depth = std::max(depth, circuit::depthOnShares(plan.circuits[slots.circuit],
                                                       plan::originsOf(plan, slots)));
  }
  return depths;
}

} // namespace

void shortenSteps(Draft &plan) {
  for (size_t first = 0; first < plan.stages.size();) {
    const std::span wavefront(&plan.stages[first], plan::wavefrontOf(plan, first).size());
    first += wavefront.size();
    // By turn. Each pass of a serial stage is a step of its own.
    std::map<std::pair<uint32_t, ptrdiff_t>, std::vector<plan::Stage *>> steps;
    for (plan::Stage *stage : stagesThatSetThePace(wavefront))
      steps[{stage->step, stage->pace == plan::Pace::Serial ? stage - wavefront.data() : -1}]
          .push_back(stage);
    for (const std::vector<plan::Stage *> &stages : llvm::make_second_range(steps))
      shortenStep(plan, stages);
  }
}

bool hasDeeperStage(const plan::Plan &plan, const plan::Plan &other) {
  const std::map<std::string, uint32_t> limits = depthsByStage(other);
  return llvm::any_of(depthsByStage(plan), [&](const auto &stage) {
    const auto limit = limits.find(stage.first);
    return limit != limits.end() && stage.second > limit->second;
  });
}

} // namespace wavegate::emit
