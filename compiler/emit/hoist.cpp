#include "compiler/emit/hoist.h"

#include "compiler/emit/extract.h"

#include <algorithm>
#include <set>

namespace wavegate::emit {
namespace {

using plan::Circuit;
using plan::Literal;

/// The gates of a class that lead to `outputs`, short of the nodes `given`, which it reads from
/// `source` instead. Its writes are left open.
plan::SlotClass partOf(plan::Plan &plan, const plan::SlotClass &whole,
                       std::span<const Literal> outputs, std::span<const uint32_t> given,
                       const plan::Access &source) {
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
  for (; node < circuit.nodeCount(); ++node)
    if (const plan::Gate &gate = circuit.gates[node - firstGate]; needed[node])
      copies[node] = result.addGate(gate.kind, copy(gate.left), copy(gate.right));
  std::ranges::transform(outputs, std::back_inserter(result.outputs), copy);
  for (const uint32_t gate : whole.callResults)
    if (needed[firstGate + gate])
      part.callResults.push_back(copies[firstGate + gate].node() - result.firstGateNode());
  part.circuit = addCircuit(plan, std::move(result));
  return part;
}

/// The nodes through which the free gates feed the others, in rising order. There are none if
/// storing them would cost more than it takes off the wavefront.
std::vector<uint32_t> findHandover(const Circuit &circuit, const plan::SlotClass &slots,
                                   const std::set<size_t> &recurrent) {
  // Cheap nodes depend on nothing recurrent and take no AND, so both parts can compute them.
  enum Standing : uint8_t { kCheap, kFree, kRecurrent };
  std::vector<Standing> standing = {kCheap};
  for (const plan::Access &read : slots.reads)
    standing.insert(standing.end(), read.bits.size(),
                    recurrent.contains(read.store) ? kRecurrent : kCheap);
  standing.resize(circuit.firstGateNode(), kCheap);
  std::set<uint32_t> handover;
  const auto use = [&](Literal operand) {
    if (standing[operand.node()] == kFree)
      handover.insert(operand.node());
  };
  std::array<size_t, 3> ands{};
  for (const plan::Gate &gate : circuit.gates) {
    const bool isAnd = gate.kind == plan::GateKind::And;
    standing.push_back(std::max(
        {standing[gate.left.node()], standing[gate.right.node()], isAnd ? kFree : kCheap}));
    ands[standing.back()] += isAnd;
    if (standing.back() == kRecurrent)
      std::ranges::for_each(std::array{gate.left, gate.right}, use);
  }
  std::ranges::for_each(circuit.outputs, use);
  if (ands[kRecurrent] == 0 || ands[kFree] < 2 * handover.size())
    return {};
  return {handover.begin(), handover.end()};
}

/// Classes that differ only in their recurrent gates have the same free ones.
void addOrMerge(plan::Stage &stage, plan::SlotClass slots) {
  const auto twin = std::ranges::find_if(stage.classes, [&](const plan::SlotClass &other) {
    return other.circuit == slots.circuit && other.reads == slots.reads &&
           other.publics == slots.publics;
  });
  if (twin == stage.classes.end())
    stage.classes.push_back(std::move(slots));
  else
    twin->region.insert(twin->region.end(), slots.region.begin(), slots.region.end());
}

/// Takes the free gates out of a stage, and returns them as a stage that may have no classes.
plan::Stage hoistFrom(plan::Plan &plan, plan::Stage &stage, const std::set<size_t> &recurrent) {
  plan::Stage ahead{.name = stage.name + ".ahead",
                    .indices = stage.indices,
                    .domain = stage.domain,
                    .schedule = stage.schedule,
                    .pace = plan::Pace::Ahead,
                    .band = stage.band};
  const size_t store = plan.stores.size();
  plan.stores.push_back({ahead.name, 0, stage.domain, 1});
  for (plan::SlotClass &slots : stage.classes) {
    const std::vector<uint32_t> handover =
        findHandover(plan.circuits[slots.circuit], slots, recurrent);
    if (handover.empty())
      continue;
    plan::Access access{store, plan::ownPosition(plan.sizes.size(), stage.domain.size())};
    std::vector<Literal> values;
    for (const uint32_t node : handover) {
      access.bits.push_back(values.size());
      values.emplace_back(node, false);
    }
    plan.stores[store].bits = std::max<uint32_t>(plan.stores[store].bits, values.size());
    plan::SlotClass part = partOf(plan, slots, values, {}, {});
    part.writes = {access};
    addOrMerge(ahead, std::move(part));
    values = plan.circuits[slots.circuit].outputs;
    plan::SlotClass rest = partOf(plan, slots, values, handover, access);
    rest.writes = std::move(slots.writes);
    slots = std::move(rest);
  }
  return ahead;
}

void appendHoisted(plan::Plan &plan, std::span<plan::Stage> wavefront,
                   std::vector<plan::Stage> &stages) {
  std::set<size_t> recurrent;
  for (const plan::Stage &stage : wavefront)
    for (const plan::SlotClass &slots : stage.classes)
      for (const plan::Access &write : slots.writes)
        recurrent.insert(write.store);
  const auto readsRecurrent = [&](const plan::SlotClass &slots) {
    return std::ranges::any_of(
        slots.reads, [&](const plan::Access &read) { return recurrent.contains(read.store); });
  };
  const size_t first = stages.size();
  if (std::ranges::any_of(wavefront[0].schedule, std::identity())) {
    for (plan::Stage &stage : wavefront) {
      if (std::ranges::none_of(stage.classes, readsRecurrent))
        stage.pace = plan::Pace::Ahead;
      else if (plan::Stage ahead = hoistFrom(plan, stage, recurrent); !ahead.classes.empty())
        stages.push_back(std::move(ahead));
    }
  }
  std::ranges::move(wavefront, std::back_inserter(stages));
  for (size_t i = first; i < stages.size(); ++i)
    stages[i].joins = i > first;
}

} // namespace

void hoistAcrossSlices(plan::Plan &plan) {
  std::vector<plan::Stage> stages;
  for (size_t first = 0; first < plan.stages.size();) {
    const size_t count = plan::wavefrontOf(plan, first).size();
    appendHoisted(plan, std::span(plan.stages).subspan(first, count), stages);
    first += count;
  }
  plan.stages = std::move(stages);
}

} // namespace wavegate::emit
