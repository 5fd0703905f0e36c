#include "runtime/plan/circuit.h"

#include "runtime/support/error.h"

#include <algorithm>

namespace wavegate::plan {

uint32_t Circuit::andCount() const { return std::ranges::count(gates, GateKind::And, &Gate::kind); }

uint32_t Circuit::andDepth() const {
  std::vector<uint32_t> depths(firstGateNode());
  for (const Gate &gate : gates)
    depths.push_back(std::max(depths[gate.left.node()], depths[gate.right.node()]) +
                     (gate.kind == GateKind::And));
  return std::ranges::max(depths);
}

Literal Circuit::addGate(GateKind kind, Literal left, Literal right) {
  if (right.isConstant())
    std::swap(left, right);
  if (left.isConstant() && kind == GateKind::Xor)
    return right.invertedIf(left.inverted());
  if (left.isConstant())
    return left.inverted() ? right : left;
  if (nodeCount() >= kMaxCircuitNodes)
    fail(Fault::Input, "a circuit has more than the limit of {} gates", kMaxCircuitNodes);
  if (kind == GateKind::And) {
    gates.push_back({kind, left, right});
    return {nodeCount() - 1, false};
  }
  gates.push_back({kind, {left.node(), false}, {right.node(), false}});
  return {nodeCount() - 1, left.inverted() != right.inverted()};
}

} // namespace wavegate::plan
