#include "runtime/plan/knowledge.h"

namespace wavegate::plan {

const char *keyOf(KnownBy knownBy) {
  return std::array{"public", "alice", "bob", "nobody"}[static_cast<size_t>(knownBy)];
}

KnownBy Origins::knownBy() const {
  if (secrets.alice)
    return secrets.bob ? KnownBy::Nobody : KnownBy::Alice;
  return secrets.bob ? KnownBy::Bob : KnownBy::Public;
}

bool andNeedsPeer(Origins left, Origins right) {
  return left.knownBy() != KnownBy::Public && right.knownBy() != KnownBy::Public &&
         (left | right).knownBy() == KnownBy::Nobody;
}

std::vector<Origins> originsOf(const Plan &plan, const SlotClass &slots,
                               const std::function<Origins(const Access &, uint32_t)> &ofRead,
                               const std::function<Origins(const PublicInput &)> &ofPublic) {
  const Circuit &circuit = plan.circuits[slots.circuit];
  std::vector<Origins> nodes(1);
  nodes.reserve(circuit.nodeCount());
  for (const Access &read : slots.reads)
    for (const uint32_t bit : read.bits)
      nodes.push_back(ofRead ? ofRead(read, bit)
                             : Origins::ofSecret(plan.stores[read.store].knownBy));
  for (const PublicInput &input : slots.publics)
    nodes.insert(nodes.end(), input.bits.size(), ofPublic ? ofPublic(input) : Origins::ofPublic());
  for (const Gate &gate : circuit.gates)
    nodes.push_back(nodes[gate.left.node()] | nodes[gate.right.node()] |
                    Origins{.andGates = gate.kind == GateKind::And});
  return nodes;
}

} // namespace wavegate::plan
