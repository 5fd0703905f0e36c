#include "runtime/share/timing.h"

#include <algorithm>

namespace wavegate::share {

bool needsPeer(const plan::Gate &gate, std::span<const plan::Origins> nodes) {
  return gate.kind == plan::GateKind::And &&
         plan::andNeedsPeer(nodes[gate.left.node()], nodes[gate.right.node()]);
}

Timing::Timing(const plan::Plan &plan, std::vector<const plan::Stage *> stages, bool overlaps)
    : plan_(plan), stages_(std::move(stages)) {
  for (const plan::Stage *stage : stages_)
    for (const plan::SlotClass &slots : stage->classes)
      for (const plan::Access &write : slots.writes)
        stores_[write.store] = {stage, slots.lag};
  for (const plan::Stage *stage : stages_)
    for (const plan::SlotClass &slots : stage->classes)
      for (const plan::Access &read : slots.reads)
        carries_ |= overlaps && stores_.contains(read.store);

  settle(UINT32_MAX);
  uint32_t enough = 0;
  for (const auto &[store, written] : stores_)
    for (const uint32_t level : written.levels)
      enough = std::max(enough, level);
  interval_ = 0;
  if (!carries_)
    return;
  for (uint32_t least = 0; least < enough;) {
    const uint32_t middle = (least + enough) / 2;
    if (settle(middle))
      enough = middle;
    else
      least = middle + 1;
  }
  settle(enough);
}

/// Longest paths, by Bellman and Ford. A pass follows a whole circuit, so levels that settle at all
/// do so in a few.
bool Timing::settle(uint32_t interval) {
  constexpr int kMaxPasses = 12;
  interval_ = interval;
  for (auto &[store, written] : stores_)
    written.levels.assign(plan_.stores[store].bits, 0);
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    bool hasRaised = false;
    for (const plan::Stage *stage : stages_)
      for (const plan::SlotClass &slots : stage->classes)
        hasRaised |= raiseWrites(*stage, slots);
    if (!hasRaised || !carries_)
      return true;
  }
  return false;
}

bool Timing::raiseWrites(const plan::Stage &stage, const plan::SlotClass &slots) {
  const std::vector<uint32_t> levels = levelsOf(stage, slots, plan::originsOf(plan_, slots));
  auto output = plan_.circuits[slots.circuit].outputs.begin();
  bool hasRaised = false;
  for (const plan::Access &write : slots.writes) {
    std::vector<uint32_t> &stored = stores_.at(write.store).levels;
    for (const uint32_t bit : write.bits) {
      const uint32_t level = levels[output++->node()];
      hasRaised |= level > stored[bit];
      stored[bit] = std::max(stored[bit], level);
    }
  }
  return hasRaised;
}

/// At least this many starts lie between a write and a read of it.
uint64_t Timing::startsBetween(const Written &written, const plan::Stage &stage,
                               const plan::SlotClass &slots, const plan::Access &read) const {
  const int64_t least = written.stage->step < stage.step ? 0 : 1;
  if (stage.pace == plan::Pace::Serial)
    return least;
  const std::optional<int64_t> slices =
      plan::slicesBack(plan_, stage, slots, read, *written.stage, written.lag);
  return std::clamp<int64_t>(slices.value_or(least), least, UINT32_MAX);
}

std::vector<uint32_t> Timing::levelsOf(const plan::Stage &stage, const plan::SlotClass &slots,
                                       std::span<const plan::Origins> nodes) const {
  const plan::Circuit &circuit = plan_.circuits[slots.circuit];
  std::vector<uint32_t> levels(1);
  levels.reserve(circuit.nodeCount());
  for (const plan::Access &read : slots.reads) {
    const auto found = carries_ ? stores_.find(read.store) : stores_.end();
    if (found == stores_.end()) {
      levels.resize(levels.size() + read.bits.size());
      continue;
    }
    const uint64_t passed = startsBetween(found->second, stage, slots, read) * interval_;
    for (const uint32_t bit : read.bits)
      levels.push_back(std::max<uint64_t>(found->second.levels[bit], passed) - passed);
  }
  levels.resize(circuit.firstGateNode());
  for (const plan::Gate &gate : circuit.gates)
    levels.push_back(std::max(levels[gate.left.node()], levels[gate.right.node()]) +
                     needsPeer(gate, nodes));
  return levels;
}

} // namespace wavegate::share
