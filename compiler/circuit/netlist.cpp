#include "compiler/circuit/netlist.h"

namespace wavegate::circuit {

std::vector<bool> findLiveNodes(const Netlist &netlist) {
  std::vector<bool> live(netlist.xag.size());
  for (const Output &output : netlist.outputs)
    live[output.value.node()] = true;
  for (uint32_t node = live.size(); node-- > 0;)
    if (const Xag::Node &gate = netlist.xag[node]; live[node] && gate.isGate())
      live[gate.left.node()] = live[gate.right.node()] = true;
  return live;
}

size_t countLiveAnds(const Netlist &netlist) {
  const std::vector<bool> live = findLiveNodes(netlist);
  size_t ands = 0;
  for (uint32_t node = 0; node < live.size(); ++node)
    ands += live[node] && netlist.xag[node].kind == Xag::Kind::And;
  return ands;
}

} // namespace wavegate::circuit
