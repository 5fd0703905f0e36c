#include "compiler/emit/shorten_steps.h"

#include "compiler/circuit/lookahead.h"
#include "compiler/emit/extract.h"
#include "compiler/emit/parts.h"

namespace wavegate::emit {
namespace {

/// A class with less than this part of the slots of its step's largest is missing from many slices,
/// so the others do not settle for its depth.
constexpr double kLeastPartThatCounts = 0.25;

struct Member {
  Member(const Draft &plan, plan::SlotClass &source, double slotCount)
      : slots(source), count(slotCount), origins(plan::originsOf(plan, slots)),
        lookahead(plan.circuits[slots.circuit], origins) {}

  plan::SlotClass &slots;
  double count;
  std::vector<plan::Origins> origins;
  circuit::Lookahead lookahead;
};

void shortenStep(const grid::Unit &unit, Draft &plan, std::span<plan::Stage *const> stages) {
  std::deque<Member> members;
  double most = 0;
  for (plan::Stage *stage : stages) {
    const bool hasSlices = llvm::any_of(stage->schedule, std::identity());
    for (plan::SlotClass &slots : stage->classes) {
      if (plan.circuits[slots.circuit].andCount() == 0)
        continue;
      members.emplace_back(plan, slots, hasSlices ? estimateSlots(unit, *stage, slots) : 1);
      most = std::max(most, members.back().count);
    }
  }
  uint32_t depth = 0;
  for (const Member &member : members)
    if (member.count >= most * kLeastPartThatCounts)
      depth = std::max(depth, member.lookahead.leastDepth());
  // The members refer to the plan's circuits, so none is added until all are built.
  std::vector<plan::Circuit> circuits;
  circuits.reserve(members.size());
  for (const Member &member : members)
    circuits.push_back(member.lookahead.within(depth, member.slots.callResults));
  for (const auto [member, circuit] : llvm::zip_equal(members, circuits))
    member.slots.circuit = addCircuit(plan, std::move(circuit), {});
}

} // namespace

void shortenSteps(const grid::Unit &unit, Draft &plan) {
  // By wavefront and turn. Each pass of a serial stage is a step of its own.
  std::map<std::array<size_t, 3>, std::vector<plan::Stage *>> steps;
  size_t wavefront = 0;
  for (const auto [number, stage] : llvm::enumerate(plan.stages)) {
    wavefront += !stage.joins;
    if (!stage.computedBy && stage.pace != plan::Pace::Ahead)
      steps[{wavefront, stage.step, stage.pace == plan::Pace::Serial ? number + 1 : 0}].push_back(
          &stage);
  }
  for (const std::vector<plan::Stage *> &stages : llvm::make_second_range(steps))
    shortenStep(unit, plan, stages);
}

} // namespace wavegate::emit
