#include "compiler/emit/hoist.h"
#include "compiler/emit/parts.h"

#include <fmt/format.h>

#include <bit>

namespace wavegate::emit {
namespace {

class InvariantHoister {
public:
  InvariantHoister(const grid::Unit &unit, Draft &plan, std::set<size_t> recurrent,
                   std::vector<plan::Stage> &stages, LabelBudget &budget)
      : unit_(unit), plan_(plan), recurrent_(std::move(recurrent)), stages_(stages),
        budget_(budget) {}

  void hoistFrom(plan::Stage &stage) {
    // Large classes come first, since small ones gain only where they can share a stage.
    std::multimap<double, plan::SlotClass *, std::greater<>> bySize;
    for (plan::SlotClass &slots : stage.classes)
      if (!stage.indices.empty() && plan_.circuits[slots.circuit].andCount() > 0)
        bySize.emplace(estimateSlots(unit_, stage, slots), &slots);
    std::vector<plan::Stage> added;
    for (const auto &[count, slots] : bySize)
      for (unsigned indices = (1U << stage.indices.size()) - 1; indices-- > 0;)
        hoist(stage, *slots, count, indices, added);
    for (plan::Stage &each : added) {
      hoistFrom(each);
      stages_.push_back(std::move(each));
    }
  }

private:
  /// A map over the indices in a mask, with no class yet.
  static plan::Stage stageOver(const plan::Stage &stage, unsigned indices) {
    plan::Stage result;
    for (size_t i = 0; i < stage.indices.size(); ++i) {
      if ((indices >> i & 1) != 0) {
        result.indices.push_back(stage.indices[i]);
        result.domain.push_back(stage.domain[i]);
        result.schedule.push_back(0);
      }
    }
    result.name = indices == 0
                      ? stage.name + ".once"
                      : fmt::format("{}.each.{}", stage.name, fmt::join(result.indices, "."));
    return result;
  }

  /// Restates a class over the indices in a mask alone, and for all their values.
  void project(plan::SlotClass &slots, unsigned indices) const {
    std::vector<plan::Affine> position(grid::kRegionIndices);
    for (size_t i = 0; i < position.size(); ++i)
      position[i] = unit_.index(std::popcount(indices & ((1U << i) - 1)));
    const std::vector<plan::Affine> variables = unit_.at(position);
    const auto restate = [&](plan::Formula &formula) {
      for (plan::Formula::Node &node : formula.nodes)
        node.term = node.term.substitute(variables);
    };
    for (plan::Access &read : slots.reads)
      std::ranges::for_each(read.position, restate);
    for (plan::PublicInput &input : slots.publics)
      restate(input.value);
    slots.region = {{}};
    slots.lag = 0;
  }

  void hoist(const plan::Stage &stage, plan::SlotClass &slots, double count, unsigned indices,
             std::vector<plan::Stage> &added) {
    const auto moves = [&](const plan::Formula &formula) {
      return (formula.variablesFrom(plan_.sizes.size()) & ~indices) == 0;
    };
    const Handover handover = findHandover(
        plan_, slots,
        [&](const plan::Access &read) {
          return !recurrent_.contains(read.store) && llvm::all_of(read.position, moves);
        },
        moves);
    if (handover.ands == 0)
      return;
    plan::Stage home = stageOver(stage, indices);
    plan::SlotClass part = partBefore(plan_, slots, handover.nodes);
    project(part, indices);
    const size_t bits = handover.nodes.size();
    auto twin = llvm::find_if(added, [&](const plan::Stage &other) {
      const plan::SlotClass &theirs = other.classes[0];
      return other.indices == home.indices &&
             plan_.circuits[theirs.circuit] == plan_.circuits[part.circuit] &&
             theirs.reads == part.reads && theirs.publics == part.publics;
    });
    if (twin == added.end()) {
      const double volume = largestVolume(unit_, home.domain);
      if (count < 2 * volume || !budget_.spend(volume * bits))
        return;
      part.writes = {lowBitsOf(plan_.stores.size(),
                               plan::ownPosition(plan_.sizes.size(), home.domain.size()), bits)};
      plan_.stores.push_back({home.name, static_cast<uint32_t>(bits), home.domain});
      home.classes.push_back(std::move(part));
      twin = added.insert(twin, std::move(home));
    }
    std::vector<plan::Formula> position;
    for (size_t i = 0; i < stage.indices.size(); ++i)
      if ((indices >> i & 1) != 0)
        position.emplace_back(unit_.index(i));
    keepPartAfter(plan_, slots, handover.nodes,
                  lowBitsOf(twin->classes[0].writes[0].store, position, bits));
  }

  const grid::Unit &unit_;
  Draft &plan_;
  std::set<size_t> recurrent_;
  std::vector<plan::Stage> &stages_;
  LabelBudget &budget_;
};

} // namespace

void hoistInvariants(const grid::Unit &unit, Draft &plan, LabelBudget &budget) {
  forEachWavefront(plan, [&](std::span<plan::Stage> wavefront, std::vector<plan::Stage> &stages) {
    InvariantHoister hoister(unit, plan, plan::storesWrittenBy(wavefront), stages, budget);
    for (plan::Stage &stage : wavefront)
      hoister.hoistFrom(stage);
    std::ranges::move(wavefront, std::back_inserter(stages));
  });
}

} // namespace wavegate::emit
