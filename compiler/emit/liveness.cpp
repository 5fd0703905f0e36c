#include "compiler/emit/liveness.h"

#include <map>

namespace wavegate::emit {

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

} // namespace wavegate::emit
