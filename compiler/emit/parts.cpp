#include "compiler/emit/parts.h"

#include "compiler/emit/extract.h"
#include "runtime/plan/knowledge.h"

#include <algorithm>
#include <numeric>

namespace wavegate::emit {
namespace {

using plan::Circuit;
using plan::Literal;

/// The gates of a class that lead to `outputs`, short of the nodes `given`, which it reads from
/// `source` instead. Its writes are left open.
plan::SlotClass partOf(Draft &plan, const plan::SlotClass &whole, std::span<const Literal> outputs,
                       std::span<const uint32_t> given, const plan::Access &source) {
  const Circuit &circuit = plan.circuits[whole.circuit];
  const uint32_t firstGate = circuit.firstGateNode();
  std::vector<bool> needed(circuit.nodeCount());
  for (const Literal output : outputs)
    needed[output.node()] = true;
  for (uint32_t node = circuit.nodeCount(); node-- > firstGate;) {
    needed[node] = needed[node] && !std::ranges::binary_search(given, node);
    if (const plan::Gate &gate = circuit.gates[node - firstGate]; needed[node])
      needed[gate.left.node()] = needed[gate.right.node()] = true;
  }

  plan::SlotClass part{whole.name, whole.region, whole.lag};
  Circuit result;
  std::vector<Literal> copies(circuit.nodeCount());
  uint32_t node = 1;
  const auto keepNeeded = [&](const auto &all, auto &kept) {
    for (const auto &input : all) {
      kept.emplace_back(input).bits.clear();
      for (const uint32_t bit : input.bits) {
        if (needed[node]) {
          kept.back().bits.push_back(bit);
          copies[node] = Circuit::input(result.inputCount++);
        }
        ++node;
      }
      if (kept.back().bits.empty())
        kept.pop_back();
    }
  };
  keepNeeded(whole.reads, part.reads);
  if (!given.empty())
    part.reads.push_back(source);
  for (const uint32_t each : given)
    copies[each] = Circuit::input(result.inputCount++);
  keepNeeded(whole.publics, part.publics);

  const auto copy = [&](Literal literal) {
    return copies[literal.node()].invertedIf(literal.inverted());
  };
  std::vector<uint32_t> lines;
  for (; node < circuit.nodeCount(); ++node) {
    if (const plan::Gate &gate = circuit.gates[node - firstGate]; needed[node])
      copies[node] = result.addGate(gate.kind, copy(gate.left), copy(gate.right));
    if (plan.tracesLines)
      lines.resize(result.gates.size(), plan.gateLines[whole.circuit][node - firstGate]);
  }
  std::ranges::transform(outputs, std::back_inserter(result.outputs), copy);
  for (const uint32_t gate : whole.callResults)
    if (needed[firstGate + gate])
      part.callResults.push_back(copies[firstGate + gate].node() - result.firstGateNode());
  part.circuit = addCircuit(plan, std::move(result), std::move(lines));
  return part;
}

} // namespace

Handover findHandover(const plan::Plan &plan, const plan::SlotClass &slots,
                      llvm::function_ref<bool(const plan::Access &)> readMoves,
                      llvm::function_ref<bool(const plan::Formula &)> publicMoves) {
  // What cannot move is taken as a secret of both parties, which all that it feeds inherits.
  const auto originsIf = [](bool moves) {
    return moves ? plan::Origins::ofPublic() : plan::Origins::ofSecret(std::nullopt);
  };
  const std::vector<plan::Origins> origins = plan::originsOf(
      plan, slots, [&](const plan::Access &read, uint32_t) { return originsIf(readMoves(read)); },
      [&](const plan::PublicInput &input) {
        return originsIf(!publicMoves || publicMoves(input.value));
      });
  const auto stays = [&](uint32_t node) {
    return origins[node].knownBy() != plan::KnownBy::Public;
  };
  const Circuit &circuit = plan.circuits[slots.circuit];
  std::vector<bool> isHanded(circuit.nodeCount());
  // A node that takes no AND is not handed over, since both parts can compute it.
  const auto use = [&](Literal operand) {
    isHanded[operand.node()] = !stays(operand.node()) && origins[operand.node()].andGates;
  };
  Handover handover;
  for (uint32_t node = circuit.firstGateNode(); node < circuit.nodeCount(); ++node) {
    const plan::Gate &gate = circuit.gates[node - circuit.firstGateNode()];
    if (stays(node))
      std::ranges::for_each(std::array{gate.left, gate.right}, use);
    else
      handover.ands += gate.kind == plan::GateKind::And;
  }
  std::ranges::for_each(circuit.outputs, use);
  for (uint32_t node = 0; node < isHanded.size(); ++node)
    if (isHanded[node])
      handover.nodes.push_back(node);
  for (uint32_t node = circuit.nodeCount(); node-- > circuit.firstGateNode();) {
    const plan::Gate &gate = circuit.gates[node - circuit.firstGateNode()];
    if (isHanded[node] && gate.kind == plan::GateKind::And)
      handover.lastAnds.push_back(node);
    else if (isHanded[node])
      std::ranges::for_each(std::array{gate.left, gate.right}, use);
  }
  std::ranges::reverse(handover.lastAnds);
  return handover;
}

plan::SlotClass partBefore(Draft &plan, const plan::SlotClass &slots,
                           std::span<const uint32_t> nodes) {
  std::vector<Literal> values;
  values.reserve(nodes.size());
  for (const uint32_t node : nodes)
    values.emplace_back(node, false);
  return partOf(plan, slots, values, {}, {});
}

void keepPartAfter(Draft &plan, plan::SlotClass &slots, std::span<const uint32_t> nodes,
                   const plan::Access &source) {
  const std::vector<Literal> outputs = plan.circuits[slots.circuit].outputs;
  plan::SlotClass rest = partOf(plan, slots, outputs, nodes, source);
  rest.writes = std::move(slots.writes);
  slots = std::move(rest);
}

plan::SlotClass splitOff(Draft &plan, const plan::Stage &stage, plan::SlotClass &slots,
                         std::span<const uint32_t> nodes, size_t store) {
  const plan::Access access =
      lowBitsOf(store, plan::ownPosition(plan.sizes.size(), stage.domain.size()), nodes.size());
  plan.stores[store].bits = std::max<uint32_t>(plan.stores[store].bits, nodes.size());
  plan::SlotClass part = partBefore(plan, slots, nodes);
  part.writes = {access};
  keepPartAfter(plan, slots, nodes, access);
  return part;
}

plan::Access lowBitsOf(size_t store, std::vector<plan::Formula> position, size_t count) {
  plan::Access access{store, std::move(position), std::vector<uint32_t>(count)};
  std::iota(access.bits.begin(), access.bits.end(), 0);
  return access;
}

void forEachWavefront(Draft &plan, WavefrontVisitor visit) {
  std::vector<plan::Stage> stages;
  for (size_t first = 0; first < plan.stages.size();) {
    const size_t count = plan::wavefrontOf(plan, first).size();
    visit(std::span(plan.stages).subspan(first, count), stages);
    first += count;
  }
  plan.stages = std::move(stages);
}

double estimateSlots(const grid::Unit &unit, const plan::Stage &stage,
                     const plan::SlotClass &slots) {
  double count = 0;
  for (const plan::Piece &piece : slots.region) {
    grid::Region region = unit.everywhere(stage.domain);
    for (const plan::Affine &constraint : piece)
      region = region.where(constraint);
    count += unit.slotsAtLargest(region, stage.domain.size());
  }
  return count;
}

double largestVolume(const grid::Unit &unit, std::span<const plan::Bounds> box) {
  double volume = 1;
  for (const plan::Bounds &bounds : box)
    volume *= std::max<int64_t>(unit.everywhere().maximum(bounds.high - bounds.low + 1), 0);
  return volume;
}

} // namespace wavegate::emit
