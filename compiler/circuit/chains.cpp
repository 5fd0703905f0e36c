#include "compiler/circuit/chains.h"

namespace wavegate::circuit {
namespace {

/// A node that lies under more XORs is not looked for, so that each gate takes constant time.
constexpr uint8_t kMaxDistance = 12;

} // namespace

Chains::Chains(const plan::Circuit &circuit, std::span<const plan::Origins> origins) {
  nodes_.reserve(circuit.nodeCount());
  copies_.reserve(circuit.nodeCount());
  for (uint32_t node = 0; node < circuit.firstGateNode(); ++node) {
    nodes_.push_back({.origins = origins[node], .latest = node});
    copies_.emplace_back(node, false);
  }
  for (const plan::Gate &gate : circuit.gates) {
    const Literal a = copyOf(gate.left);
    const Literal b = copyOf(gate.right);
    copies_.push_back(gate.kind == plan::GateKind::And ? makeAnd(a, b) : makeXor(a, b));
  }
}

bool Chains::waitForOneLink(Literal a, Literal b) const {
  return latestOf(a) == latestOf(b) && nodes_[latestOf(a)].kind == Kind::Link;
}

/// Within a level, the node that was built last is the likeliest to be the end of a chain.
void Chains::putLaterFirst(Literal &a, Literal &b) const {
  if (std::pair(nodes_[a.node()].level, latestOf(a)) <
      std::pair(nodes_[b.node()].level, latestOf(b)))
    std::swap(a, b);
}

Literal Chains::append(Kind kind, Literal a, Literal b) {
  putLaterFirst(a, b);
  const Node &main = nodes_[a.node()];
  Node node{kind, 0, main.origins | nodes_[b.node()].origins, a, b, main.level, size()};
  if (kind == Kind::Xor && main.distance < kMaxDistance) {
    node.distance = main.distance + 1;
    node.latest = main.latest;
  }
  node.level += kind == Kind::Link;
  nodes_.push_back(node);
  return {size() - 1, false};
}

Literal Chains::plainXor(Literal a, Literal b) {
  if (a.node() == b.node())
    return Literal::constant(a != b);
  if (a.isConstant() || b.isConstant())
    return {a.node() + b.node(), a.inverted() != b.inverted()};
  return append(Kind::Xor, a, b);
}

/// The XOR of two sums with the same latest node, which then drops out.
Literal Chains::cancel(Literal a, Literal b) {
  Literal rest = kFalse;
  while (a.node() != b.node()) {
    Literal &outer = a.node() > b.node() ? a : b;
    const Node sum = nodes_[outer.node()];
    rest = plainXor(rest, sum.side);
    outer = sum.main.invertedIf(outer.inverted());
  }
  return rest.invertedIf(a != b);
}

Literal Chains::makeXor(Literal a, Literal b) {
  if (waitForOneLink(a, b))
    return cancel(a, b);
  putLaterFirst(a, b);
  const Literal last(latestOf(a), false);
  const Node link = nodes_[last.node()];
  if (link.kind != Kind::Link || !waitForOneLink(link.main, b))
    return plainXor(a, b);
  // side & main is main ^ (~side & main), and that main rids b of the earlier link.
  if (!twins_.contains(last.node()))
    twins_[last.node()] = append(Kind::Link, link.main, ~link.side);
  const Literal rest = cancel(a, last);
  const Literal early = plainXor(rest, cancel(link.main, b));
  return plainXor(twins_[last.node()], early);
}

Literal Chains::makeAnd(Literal a, Literal b) {
  // a & b is a & ~(a ^ b).
  if (waitForOneLink(a, b))
    b = ~cancel(a, b);
  if (a.isConstant() || b.isConstant())
    return a == kTrue ? b : b == kTrue ? a : kFalse;
  const bool takesLevel = plan::andNeedsPeer(nodes_[a.node()].origins, nodes_[b.node()].origins);
  return append(takesLevel ? Kind::Link : Kind::LocalAnd, a, b);
}

} // namespace wavegate::circuit
