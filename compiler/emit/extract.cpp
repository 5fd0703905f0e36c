#include "compiler/emit/extract.h"

#include "runtime/support/error.h"

#include <algorithm>
#include <bit>

namespace wavegate::emit {
namespace {

using circuit::Literal;
using circuit::Netlist;
using circuit::Output;
using circuit::Port;

constexpr uint32_t kNoPhase = UINT32_MAX;

class Extractor {
public:
  Extractor(Netlist &netlist, size_t phases, const std::vector<plan::Bounds> &domain, Draft &plan)
      : netlist_(netlist), domain_(domain), plan_(plan), phases_(phases),
        phaseOf_(netlist.xag.size(), kNoPhase), copyOf_(netlist.xag.size()) {}

  std::vector<std::optional<plan::SlotClass>> run() {
    for (const Output &output : netlist_.outputs)
      phases_[output.phase].outputs.push_back(output);
    for (uint32_t phase = 0; phase < phases_.size(); ++phase)
      claimGates(phase);
    std::vector<std::optional<plan::SlotClass>> classes(phases_.size());
    for (size_t phase = 0; phase < phases_.size(); ++phase)
      if (!phases_[phase].outputs.empty())
        classes[phase] = build(phases_[phase]);
    return classes;
  }

private:
  struct Phase {
    std::vector<Output> outputs;
    std::vector<uint32_t> gates;
    std::vector<uint32_t> inputs;
    std::optional<uint32_t> carrySite;
  };

  void claimGates(uint32_t number) {
    Phase &phase = phases_[number];
    std::vector<uint32_t> pending;
    pending.reserve(phase.outputs.size());
    for (const Output &output : phase.outputs)
      pending.push_back(output.value.node());
    while (!pending.empty()) {
      const uint32_t node = pending.back();
      pending.pop_back();
      const circuit::Xag::Node &gate = netlist_.xag[node];
      if (node == 0 || phaseOf_[node] == number)
        continue;
      if (gate.isGate() && phaseOf_[node] == kNoPhase) {
        phase.gates.push_back(node);
        pending.insert(pending.end(), {gate.left.node(), gate.right.node()});
      } else {
        if (!netlist_.inputs.contains(node))
          carry(node);
        phase.inputs.push_back(node);
      }
      phaseOf_[node] = number;
    }
  }

  /// Has the phase that computes a gate store it, so that it is an input to later ones.
  void carry(uint32_t node) {
    Phase &from = phases_[phaseOf_[node]];
    if (!from.carrySite) {
      from.carrySite = netlist_.sites.size();
      netlist_.sites.push_back(
          {plan_.stores.size(), plan::ownPosition(plan_.sizes.size(), domain_.size())});
      plan_.stores.push_back({.name = fmt::format("carried.{}", phaseOf_[node]),
                              .shape = domain_,
                              .window = !domain_.empty()});
    }
    const Port port{*from.carrySite, plan_.stores[*netlist_.sites[*from.carrySite].store].bits++};
    from.outputs.push_back({port, {node, false}, phaseOf_[node]});
    netlist_.inputs[node] = port;
  }

  plan::SlotClass build(Phase &phase) {
    plan::SlotClass slots;
    plan::Circuit result;
    const auto portOrder = [&](uint32_t node) {
      const Port port = netlist_.inputs.at(node);
      return std::pair(!netlist_.sites[port.site].store, port);
    };
    std::ranges::sort(phase.inputs, {}, portOrder);
    std::optional<uint32_t> site;
    for (const uint32_t node : phase.inputs) {
      copyOf_[node] = plan::Circuit::input(result.inputCount++);
      connect(netlist_.inputs.at(node), site, slots.reads, slots.publics);
    }

    std::ranges::sort(phase.gates);
    const auto copy = [&](Literal literal) {
      return copyOf_[literal.node()].invertedIf(literal.inverted());
    };
    std::vector<uint32_t> lines;
    for (const uint32_t node : phase.gates) {
      const circuit::Xag::Node &gate = netlist_.xag[node];
      copyOf_[node] = result.addGate(gate.gateKind(), copy(gate.left), copy(gate.right));
      if (plan_.tracesLines)
        lines.resize(result.gates.size(), gate.line);
    }

    site.reset();
    for (const Output &output : phase.outputs) {
      result.outputs.push_back(copy(output.value));
      connect(output.port, site, slots.writes, slots.publics);
    }
    for (const Literal value : netlist_.callResults)
      if (std::ranges::binary_search(phase.gates, value.node()))
        slots.callResults.push_back(copy(value).node() - result.firstGateNode());
    slots.circuit = addCircuit(plan_, std::move(result), std::move(lines));
    return slots;
  }

  /// Appends a bit to the last access, or to a new one if it is of another site than `last`.
  void connect(Port port, std::optional<uint32_t> &last, std::vector<plan::Access> &accesses,
               std::vector<plan::PublicInput> &publics) const {
    const circuit::Site &site = netlist_.sites[port.site];
    if (last != port.site && site.store)
      accesses.push_back({*site.store, site.position, {}});
    else if (last != port.site)
      publics.push_back({site.position[0], {}});
    last = port.site;
    (site.store ? accesses.back().bits : publics.back().bits).push_back(port.bit);
  }

  Netlist &netlist_;
  const std::vector<plan::Bounds> &domain_;
  Draft &plan_;
  std::vector<Phase> phases_;
  std::vector<uint32_t> phaseOf_; // The latest phase that has the node, as a gate or an input.
  std::vector<Literal> copyOf_;
};

size_t hashOf(const plan::Circuit &circuit, std::span<const uint32_t> lines) {
  uint64_t hash = circuit.inputCount;
  const auto mix = [&](uint64_t word) { hash = (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15; };
  for (const plan::Gate &gate : circuit.gates)
    mix(uint64_t{gate.left.code()} << 32 | gate.right.code() << 1 |
        static_cast<uint32_t>(gate.kind));
  for (const Literal output : circuit.outputs)
    mix(output.code());
  std::ranges::for_each(lines, mix);
  return hash;
}

} // namespace

std::vector<std::optional<plan::SlotClass>> extractPhases(Netlist &netlist, size_t phases,
                                                          const std::vector<plan::Bounds> &domain,
                                                          Draft &plan) {
  return Extractor(netlist, phases, domain, plan).run();
}

size_t addCircuit(Draft &plan, plan::Circuit circuit, std::vector<uint32_t> lines) {
  for (size_t number = plan.circuitsByHash.size(); number < plan.circuits.size(); ++number)
    plan.circuitsByHash.emplace(hashOf(plan.circuits[number], plan.gateLines[number]), number);
  const size_t hash = hashOf(circuit, lines);
  for (const auto &[same, number] : llvm::make_range(plan.circuitsByHash.equal_range(hash)))
    if (plan.circuits[number] == circuit && plan.gateLines[number] == lines)
      return number;
  plan.circuitsByHash.emplace(hash, plan.circuits.size());
  plan.circuits.push_back(std::move(circuit));
  plan.gateLines.push_back(std::move(lines));
  return plan.circuits.size() - 1;
}

} // namespace wavegate::emit
