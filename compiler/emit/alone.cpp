// A bit that a party works out alone takes 16 bytes to enter, as a label or a transfer, and an AND
// gate up to 32. So gates move where they have fewer than twice as many results as ANDs.
#include "compiler/emit/hoist.h"
#include "compiler/emit/parts.h"

namespace wavegate::emit {
namespace {

using plan::Party;

class OwnWorkFinder {
public:
  OwnWorkFinder(const grid::Unit &unit, Draft &plan, LabelBudget &budget)
      : unit_(unit), plan_(plan), budget_(budget) {
    for (size_t i = 0; i < plan.stages.size(); ++i) {
      const std::set<size_t> own = plan::storesWrittenBy(plan::wavefrontOf(plan, i));
      for (const plan::SlotClass &slots : plan.stages[i].classes)
        for (const plan::Access &read : slots.reads)
          if (!own.contains(read.store))
            readLater_.insert(read.store);
    }
  }

  void run() {
    forEachWavefront(plan_, [&](auto wavefront, auto &garbled) { separate(wavefront, garbled); });
    plan_.stages.insert(plan_.stages.begin(), std::move_iterator(moved_.begin()),
                        std::move_iterator(moved_.end()));
  }

private:
  void separate(std::span<plan::Stage> wavefront, std::vector<plan::Stage> &garbled) {
    if (moveWhole(wavefront, Party::Alice) || moveWhole(wavefront, Party::Bob))
      return;
    for (plan::Stage &stage : wavefront) {
      for (plan::SlotClass &slots : stage.classes)
        for (const Party party : {Party::Alice, Party::Bob})
          movePart(stage, slots, party);
      garbled.push_back(std::move(stage));
    }
  }

  bool tryToEnter(double bits, double ands) { return bits < 2 * ands && budget_.spend(bits); }

  [[nodiscard]] bool knows(Party party, const plan::Access &read) const {
    return plan_.stores[read.store].knownBy == party;
  }

  bool moveWhole(std::span<plan::Stage> wavefront, Party party) {
    const std::set<size_t> own = plan::storesWrittenBy(wavefront);
    if (own.empty() ||
        *own.begin() < plan::storeCount(plan_.inputs) + plan::storeCount(plan_.outputs))
      return false;
    for (const plan::Stage &stage : wavefront)
      for (const plan::SlotClass &slots : stage.classes)
        for (const plan::Access &read : slots.reads)
          if (!own.contains(read.store) && !knows(party, read))
            return false;
    double ands = 0;
    for (const plan::Stage &stage : wavefront)
      for (const plan::SlotClass &slots : stage.classes)
        ands += estimateSlots(unit_, stage, slots) * plan_.circuits[slots.circuit].andCount();
    double bits = 0;
    for (const size_t store : own)
      if (readLater_.contains(store))
        bits += largestVolume(unit_, plan_.stores[store].shape) * plan_.stores[store].bits;
    if (!tryToEnter(bits, ands))
      return false;
    for (const size_t store : own)
      plan_.stores[store].knownBy = party;
    for (plan::Stage &stage : wavefront)
      moved_.emplace_back(std::move(stage)).computedBy = party;
    return true;
  }

  void movePart(const plan::Stage &stage, plan::SlotClass &slots, Party party) {
    const Handover handover =
        findHandover(plan_, slots, [&](const plan::Access &read) { return knows(party, read); });
    const std::vector<uint32_t> &nodes =
        handover.lastAnds.size() < handover.nodes.size() ? handover.lastAnds : handover.nodes;
    if (handover.ands == 0 || !tryToEnter(largestVolume(unit_, stage.domain) * nodes.size(),
                                          estimateSlots(unit_, stage, slots) * handover.ands))
      return;
    const std::string name = stage.name + ".by." + plan::keyOf(party);
    const plan::Access access =
        lowBitsOf(plan_.stores.size(), plan::ownPosition(plan_.sizes.size(), stage.domain.size()),
                  nodes.size());
    plan_.stores.push_back({name, static_cast<uint32_t>(nodes.size()), stage.domain, 0, party});
    moved_.push_back({.name = name,
                      .indices = stage.indices,
                      .domain = stage.domain,
                      .schedule = std::vector<int64_t>(stage.domain.size()),
                      .computedBy = party});
    plan::SlotClass &part = moved_.back().classes.emplace_back(partBefore(plan_, slots, nodes));
    part.lag = 0;
    part.writes = {access};
    keepPartAfter(plan_, slots, nodes, access);
  }

  const grid::Unit &unit_;
  Draft &plan_;
  LabelBudget &budget_;
  std::set<size_t> readLater_; // By a wavefront other than the one that writes them.
  std::vector<plan::Stage> moved_;
};

} // namespace

void separateOwnWork(const grid::Unit &unit, Draft &plan, LabelBudget &budget) {
  OwnWorkFinder(unit, plan, budget).run();
}

} // namespace wavegate::emit
