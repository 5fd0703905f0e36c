#include "compiler/emit/parts.h"

#include "compiler/emit/extract.h"
#include "runtime/plan/knowledge.h"

#include <algorithm>
#include <bit>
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
  const std::vector<bool> needed = findNeededNodes(circuit, outputs, given);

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

/// The number of positions in a piece at the largest sizes, if no constraint has two indices.
std::optional<double> volumeOfBox(const grid::Unit &unit, const plan::Stage &stage,
                                  const plan::Piece &piece) {
  std::vector<int64_t> origin(unit.sizes.size() + stage.domain.size());
  std::ranges::transform(unit.sizes, origin.begin(), &plan::Size::max);
  std::vector<plan::Interval> box;
  box.reserve(stage.domain.size());
  for (const plan::Bounds &bounds : stage.domain)
    box.push_back(bounds.at(origin));
  double volume = 1;
  for (const plan::Affine &constraint : piece) {
    const unsigned indices = plan::Formula(constraint).variablesFrom(unit.sizes.size());
    const int64_t rest = constraint.evaluate(origin);
    if (std::popcount(indices) > 1)
      return std::nullopt;
    if (indices == 0) {
      volume *= rest >= 0;
      continue;
    }
    plan::Interval &values = box[std::countr_zero(indices)];
    if (const int64_t factor = constraint.coefficient(constraint.variableCount() - 1); factor > 0)
      values.low = std::max(values.low, -plan::floorDivide(rest, factor));
    else
      values.high = std::min(values.high, plan::floorDivide(rest, -factor));
  }
  for (const plan::Interval &values : box)
    volume *= values.count();
  return volume;
}

} // namespace

std::vector<bool> findNeededNodes(const Circuit &circuit, std::span<const Literal> outputs,
                                  std::span<const uint32_t> given) {
  std::vector<bool> needed(circuit.nodeCount());
  for (const Literal output : outputs)
    needed[output.node()] = true;
  auto next = given.rbegin();
  for (uint32_t node = circuit.nodeCount(); node-- > 0;) {
    if (next != given.rend() && *next == node) {
      needed[*next++] = false;
    } else if (needed[node] && node >= circuit.firstGateNode()) {
      const plan::Gate &gate = circuit.gates[node - circuit.firstGateNode()];
      needed[gate.left.node()] = needed[gate.right.node()] = true;
    }
  }
  return needed;
}

void forEachOutput(const plan::Plan &plan, const plan::SlotClass &slots,
                   llvm::function_ref<void(std::pair<size_t, uint32_t>, Literal)> visit) {
  auto output = plan.circuits[slots.circuit].outputs.begin();
  for (const plan::Access &write : slots.writes)
    for (const uint32_t bit : write.bits)
      visit({write.store, bit}, *output++);
}

std::vector<Literal> outputsTo(const plan::Plan &plan, const plan::SlotClass &slots,
                               StoreFilter wanted) {
  std::vector<Literal> outputs;
  forEachOutput(plan, slots, [&](std::pair<size_t, uint32_t> bit, Literal output) {
    if (wanted(bit.first))
      outputs.push_back(output);
  });
  return outputs;
}

plan::SlotClass partWriting(Draft &plan, const plan::SlotClass &slots, StoreFilter wanted) {
  plan::SlotClass part = partOf(plan, slots, outputsTo(plan, slots, wanted), {}, {});
  part.writes = slots.writes;
  std::erase_if(part.writes, [&](const plan::Access &write) { return !wanted(write.store); });
  return part;
}

void keepWrites(Draft &plan, plan::SlotClass &slots, StoreFilter wanted) {
  if (!llvm::all_of(slots.writes, [&](const plan::Access &write) { return wanted(write.store); }))
    slots = partWriting(plan, slots, wanted);
}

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
  const Circuit &circuit = plan.circuits[slots.circuit];
  return findHandover(
      circuit, origins,
      [&](uint32_t node) { return origins[node].knownBy() == plan::KnownBy::Public; },
      circuit.outputs);
}

Handover findHandover(const Circuit &circuit, std::span<const plan::Origins> origins,
                      llvm::function_ref<bool(uint32_t)> moves, std::span<const Literal> outputs) {
  std::vector<bool> isUsed(circuit.nodeCount());
  const auto use = [&](Literal operand) { isUsed[operand.node()] = true; };
  // A node that takes no AND is not handed over, since both parts can compute it.
  const auto isHanded = [&](uint32_t node) {
    return isUsed[node] && origins[node].andGates && moves(node);
  };
  Handover handover;
  for (uint32_t node = circuit.firstGateNode(); node < circuit.nodeCount(); ++node) {
    const plan::Gate &gate = circuit.gates[node - circuit.firstGateNode()];
    if (!moves(node))
      std::ranges::for_each(std::array{gate.left, gate.right}, use);
    else
      handover.ands += gate.kind == plan::GateKind::And;
  }
  std::ranges::for_each(outputs, use);
  for (uint32_t node = 0; node < isUsed.size(); ++node)
    if (isUsed[node] && moves(node))
      handover.frontier.push_back(node);
  std::ranges::copy_if(handover.frontier, std::back_inserter(handover.nodes), isHanded);
  for (uint32_t node = circuit.nodeCount(); node-- > circuit.firstGateNode();) {
    const plan::Gate &gate = circuit.gates[node - circuit.firstGateNode()];
    if (isHanded(node) && gate.kind == plan::GateKind::And)
      handover.lastAnds.push_back(node);
    else if (isHanded(node))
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
    // Most pieces are boxes, and isl takes a millisecond for each.
    if (const std::optional<double> volume = volumeOfBox(unit, stage, piece)) {
      count += *volume;
      continue;
    }
    grid::Region region = unit.everywhere(stage.domain);
    for (const plan::Affine &constraint : piece)
      region = region.where(constraint);
    count += unit.slotsAtLargest(region, stage.domain.size());
  }
  return count;
}

double largestVolume(const grid::Unit &unit, std::span<const plan::Bounds> box) {
  std::vector<plan::Interval> sizes;
  sizes.reserve(unit.sizes.size());
  for (const plan::Size &size : unit.sizes)
    sizes.push_back({0, size.max});
  double volume = 1;
  for (const plan::Bounds &bounds : box)
    volume *= std::max<int64_t>((bounds.high - bounds.low + 1).range(sizes).high, 0);
  return volume;
}

} // namespace wavegate::emit
