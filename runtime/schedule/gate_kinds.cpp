#include "runtime/schedule/gate_kinds.h"

namespace wavegate::schedule {
namespace {

/// Under the cross-slice schedule, such a wavefront may store labels of any colour.
bool readsItself(std::span<const plan::Stage> wavefront) {
  const std::set<size_t> own = plan::storesWrittenBy(wavefront);
  for (const plan::Stage &stage : wavefront)
    for (const plan::SlotClass &slots : stage.classes)
      for (const plan::Access &read : slots.reads)
        if (own.contains(read.store))
          return true;
  return false;
}

} // namespace

GateKinds::GateKinds(const plan::Plan &plan, Garbling garbling)
    : plan_(plan), stores_(plan.stores.size(), Shown::Nobody), storedBits_(plan.stores.size()) {
  for (size_t i = 0; i < stores_.size(); ++i) {
    if (plan.stores[i].knownBy == plan::Party::Bob)
      stores_[i] = Shown::Bob;
    else if (plan.stores[i].knownBy && garbling == Garbling::WithInputs)
      stores_[i] = Shown::Alice;
  }
  for (size_t first = 0; first < plan.stages.size();) {
    const std::span<const plan::Stage> wavefront = plan::wavefrontOf(plan, first);
    const bool isMap = !readsItself(wavefront);
    for (const plan::Stage &stage : wavefront)
      if (!stage.computedBy && (isMap || stage.pace == plan::Pace::Ahead))
        noteWrites(stage);
    first += wavefront.size();
  }
}

GateKinds::Shown GateKinds::mix(Shown a, Shown b) {
  const auto [wider, narrower] = std::minmax(a, b);
  return wider == Shown::Zero || wider == narrower || narrower <= Shown::Alice ? narrower
                                                                               : Shown::Nobody;
}

std::vector<GateKinds::Shown> GateKinds::nodesOf(const plan::SlotClass &slots) const {
  const plan::Circuit &circuit = plan_.circuits[slots.circuit];
  std::vector<Shown> nodes = {Shown::Zero};
  for (const plan::Access &read : slots.reads)
    for (const uint32_t bit : read.bits)
      nodes.push_back(storedBits_[read.store].empty() ? stores_[read.store]
                                                      : storedBits_[read.store][bit]);
  nodes.resize(circuit.firstGateNode(), Shown::Public);
  for (const plan::Gate &gate : circuit.gates)
    nodes.push_back(gate.kind == plan::GateKind::Xor
                        ? mix(nodes[gate.left.node()], nodes[gate.right.node()])
                        : Shown::Nobody);
  return nodes;
}

void GateKinds::noteWrites(const plan::Stage &stage) {
  for (const plan::SlotClass &slots : stage.classes) {
    const std::vector<Shown> nodes = nodesOf(slots);
    auto output = plan_.circuits[slots.circuit].outputs.begin();
    for (const plan::Access &write : slots.writes) {
      std::vector<Shown> &bits = storedBits_[write.store];
      bits.resize(plan_.stores[write.store].bits, Shown::Zero);
      for (const uint32_t bit : write.bits) {
        // NOT is an XOR with a public 1.
        const Shown inverter = output->inverted() ? Shown::Public : Shown::Zero;
        bits[bit] = mix(bits[bit], mix(nodes[output->node()], inverter));
        ++output;
      }
    }
  }
}

std::vector<GateOp> GateKinds::opsOf(const plan::SlotClass &slots) const {
  const std::vector<Shown> nodes = nodesOf(slots);
  const std::vector<plan::Gate> &gates = plan_.circuits[slots.circuit].gates;
  std::vector<GateOp> ops;
  ops.reserve(gates.size());
  for (const plan::Gate &gate : gates) {
    const Shown left = nodes[gate.left.node()];
    const Shown right = nodes[gate.right.node()];
    if (gate.kind == plan::GateKind::Xor)
      ops.push_back({OpKind::Xor, false});
    else if (left == Shown::Bob || right == Shown::Bob)
      ops.push_back({OpKind::EvaluatorHalf, right != Shown::Bob});
    else if (std::min(left, right) <= Shown::Alice)
      ops.push_back({OpKind::GarblerHalf, right > Shown::Alice});
    else
      ops.push_back({OpKind::And, false});
  }
  return ops;
}

} // namespace wavegate::schedule
