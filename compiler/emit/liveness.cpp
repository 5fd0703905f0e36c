#include "compiler/emit/liveness.h"

#include "compiler/emit/parts.h"

#include <map>

namespace wavegate::emit {
namespace {

/// Marks the stores that a class reads for the sake of live ones. Returns whether any is new.
bool markReads(const Draft &plan, const plan::SlotClass &slots, std::vector<bool> &live) {
  const plan::Circuit &circuit = plan.circuits[slots.circuit];
  const std::vector<plan::Literal> outputs =
      outputsTo(plan, slots, [&](size_t store) -> bool { return live[store]; });
  // A class that loses no write stays as it is, with all its reads.
  const std::vector<bool> needed = outputs.size() == circuit.outputs.size() && !outputs.empty()
                                       ? std::vector<bool>(circuit.firstGateNode(), true)
                                       : findNeededNodes(circuit, outputs, {});
  bool changed = false;
  uint32_t node = 1;
  for (const plan::Access &read : slots.reads) {
    for (const uint32_t end = node + read.bits.size(); node < end; ++node) {
      changed |= needed[node] && !live[read.store];
      live[read.store] = live[read.store] || needed[node];
    }
  }
  return changed;
}

void markReads(const Draft &plan, std::span<const plan::Stage> wavefront, std::vector<bool> &live) {
  bool changed = true;
  for (int sweep = 0; changed; ++sweep) {
    if (sweep == kMaxSweeps)
      for (const size_t store : plan::storesWrittenBy(wavefront))
        live[store] = true;
    changed = false;
    for (const plan::Stage &stage : llvm::reverse(wavefront))
      for (const plan::SlotClass &slots : stage.classes)
        changed |= markReads(plan, slots, live);
  }
}

} // namespace

void removeDeadWrites(std::span<circuit::Netlist> netlists, const plan::Plan &plan) {
  const auto inputs = static_cast<int64_t>(plan::storeCount(plan.inputs));
  const plan::Interval resultStores{
      inputs, inputs + static_cast<int64_t>(plan::storeCount(plan.outputs)) - 1};
  using StoreBit = std::pair<size_t, uint32_t>;
  using Node = std::pair<size_t, uint32_t>; // A netlist and one of its nodes.
  const auto bitOf = [](const circuit::Netlist &netlist, circuit::Port port) {
    return StoreBit(netlist.sites[port.site].store.value_or(SIZE_MAX), port.bit);
  };

  std::map<StoreBit, std::vector<Node>> deadWrites;
  std::vector<Node> pending;
  std::vector<std::vector<bool>> seen;
  for (size_t i = 0; i < netlists.size(); ++i) {
    seen.emplace_back(netlists[i].xag.size());
    for (const circuit::Output &output : netlists[i].outputs) {
      const StoreBit bit = bitOf(netlists[i], output.port);
      (resultStores.contains(bit.first) ? pending : deadWrites[bit])
          .emplace_back(i, output.value.node());
    }
  }
  while (!pending.empty()) {
    const auto [owner, number] = pending.back();
    pending.pop_back();
    if (seen[owner][number])
      continue;
    seen[owner][number] = true;
    const circuit::Netlist &netlist = netlists[owner];
    if (const circuit::Xag::Node &node = netlist.xag[number]; node.isGate()) {
      pending.emplace_back(owner, node.left.node());
      pending.emplace_back(owner, node.right.node());
    } else if (node.kind == circuit::Xag::Kind::Input) {
      if (auto writes = deadWrites.extract(bitOf(netlist, netlist.inputs.at(number))))
        pending.insert(pending.end(), writes.mapped().begin(), writes.mapped().end());
    }
  }
  for (circuit::Netlist &netlist : netlists)
    std::erase_if(netlist.outputs, [&](const circuit::Output &output) {
      return deadWrites.contains(bitOf(netlist, output.port));
    });
}

void removeDeadStores(Draft &plan) {
  std::vector<bool> live(interfaceStoreCount(plan), true);
  live.resize(plan.stores.size());
  for (size_t end = plan.stages.size(); end > 0;) {
    const std::span<const plan::Stage> wavefront = plan::wavefrontOf(plan, end - 1);
    markReads(plan, wavefront, live);
    end -= wavefront.size();
  }
  forEachWavefront(plan, [&](std::span<plan::Stage> wavefront, std::vector<plan::Stage> &stages) {
    const size_t first = stages.size();
    for (plan::Stage &stage : wavefront) {
      for (plan::SlotClass &slots : stage.classes)
        keepWrites(plan, slots, [&](size_t store) -> bool { return live[store]; });
      std::erase_if(stage.classes, [](const auto &slots) { return slots.writes.empty(); });
      stage.joins = stages.size() > first;
      if (!stage.classes.empty())
        stages.push_back(std::move(stage));
    }
  });
}

} // namespace wavegate::emit
