#include "runtime/mix/large_slots.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace wavegate::mix {
namespace {

using plan::Circuit;
using plan::Literal;

/// A circuit's gates in their order, in pieces with about equally many ANDs.
struct Pieces {
  explicit Pieces(const Circuit &circuit) : isPassedOn(circuit.nodeCount()) {
    constexpr uint64_t kUsualAnds = 1 << 17;
    const uint64_t ands = circuit.andCount();
    const uint64_t each = ands / std::clamp<uint64_t>(ands / kUsualAnds, 16, 256) + 1;
    firstNodes = {circuit.firstGateNode()};
    uint32_t node = circuit.firstGateNode();
    const auto use = [&](Literal operand) {
      if (operand.node() >= circuit.firstGateNode() && operand.node() < firstNodes.back())
        isPassedOn[operand.node()] = true;
    };
    for (uint64_t seen = 0; const plan::Gate &gate : circuit.gates) {
      if (gate.kind == plan::GateKind::And && seen++ == each * firstNodes.size())
        firstNodes.push_back(node);
      use(gate.left);
      use(gate.right);
      ++node;
    }
    std::ranges::for_each(circuit.outputs, use);
    firstNodes.push_back(node);
  }

  std::vector<uint32_t> firstNodes; ///< Of each piece, and then the end.
  std::vector<bool> isPassedOn;     ///< For each node: a later piece, or the last, reads this gate.
};

/// Adds the stages, circuits and stores that stand for one stage.
class SlotCutter {
public:
  SlotCutter(const plan::Stage &stage, const Circuit &circuit, plan::Plan &plan)
      : stage_(stage), slots_(stage.classes[0]), circuit_(circuit), pieces_(circuit), plan_(plan),
        sources_(circuit.nodeCount()) {
    uint32_t node = 1;
    for (uint32_t read = 0; read < slots_.reads.size(); ++read)
      for (const uint32_t bit : slots_.reads[read].bits)
        sources_[node++] = {Source::Read, read, bit};
    for (uint32_t input = 0; input < slots_.publics.size(); ++input)
      for (const uint32_t bit : slots_.publics[input].bits)
        sources_[node++] = {Source::Public, input, bit};
  }

  void cut() {
    for (size_t piece = 0; piece + 1 < pieces_.firstNodes.size(); ++piece)
      addPiece(piece, pieces_.firstNodes[piece], pieces_.firstNodes[piece + 1]);
  }

private:
  /// Where a later piece finds a node. The kinds are in the order of a circuit's inputs.
  struct Source {
    enum Kind : uint8_t { Read, Store, Public } kind;
    uint32_t number; ///< Of the slot's read, the store or the slot's public input.
    uint32_t bit;
  };

  void addPiece(size_t piece, uint32_t first, uint32_t end) {
    const bool isLast = end == circuit_.nodeCount();
    const std::span gates =
        std::span(circuit_.gates).subspan(first - circuit_.firstGateNode(), end - first);
    std::vector<uint32_t> inputs;
    const auto use = [&](Literal operand) {
      if (!operand.isConstant() && operand.node() < first)
        inputs.push_back(operand.node());
    };
    for (const plan::Gate &gate : gates) {
      use(gate.left);
      use(gate.right);
    }
    if (isLast)
      std::ranges::for_each(circuit_.outputs, use);
    std::ranges::sort(inputs, {},
                      [&](uint32_t node) { return std::pair(sources_[node].kind, node); });
    inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());

    plan::SlotClass slots{.name = slots_.name,
                          .region = slots_.region,
                          .lag = slots_.lag,
                          .circuit = plan_.circuits.size()};
    Circuit circuit{.inputCount = static_cast<uint32_t>(inputs.size())};
    std::unordered_map<uint32_t, uint32_t> inputNodes;
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputNodes[inputs[i]] = i + 1;
      addInput(sources_[inputs[i]], i == 0 ? nullptr : &sources_[inputs[i - 1]], slots);
    }
    const auto renamed = [&](Literal old) {
      return old.isConstant()
                 ? old
                 : Literal(old.node() < first ? inputNodes.at(old.node())
                                              : old.node() - first + circuit.firstGateNode(),
                           old.inverted());
    };
    for (const plan::Gate &gate : gates)
      circuit.gates.push_back({gate.kind, renamed(gate.left), renamed(gate.right)});

    const std::string name = fmt::format("{}.piece{}", stage_.name, piece);
    if (isLast) {
      slots.writes = slots_.writes;
      std::ranges::transform(circuit_.outputs, std::back_inserter(circuit.outputs), renamed);
    } else {
      plan::Access &write = slots.writes.emplace_back(plan_.stores.size());
      for (uint32_t node = first; node < end; ++node) {
        if (!pieces_.isPassedOn[node])
          continue;
        sources_[node] = {Source::Store, static_cast<uint32_t>(write.store),
                          static_cast<uint32_t>(write.bits.size())};
        write.bits.push_back(write.bits.size());
        circuit.outputs.push_back(renamed({node, false}));
      }
      plan_.stores.push_back({name, static_cast<uint32_t>(write.bits.size())});
    }
    plan_.circuits.push_back(std::move(circuit));
    plan_.stages.push_back({.name = name, .classes = {std::move(slots)}});
  }

  void addInput(const Source &source, const Source *previous, plan::SlotClass &slots) const {
    const bool isNew =
        previous == nullptr || previous->kind != source.kind || previous->number != source.number;
    if (source.kind == Source::Public) {
      if (isNew)
        slots.publics.push_back({slots_.publics[source.number].value});
      slots.publics.back().bits.push_back(source.bit);
      return;
    }
    if (isNew && source.kind == Source::Store)
      slots.reads.push_back({source.number});
    else if (isNew)
      slots.reads.push_back(
          {slots_.reads[source.number].store, slots_.reads[source.number].position});
    slots.reads.back().bits.push_back(source.bit);
  }

  const plan::Stage &stage_;
  const plan::SlotClass &slots_;
  const Circuit &circuit_;
  const Pieces pieces_;
  plan::Plan &plan_;
  std::vector<Source> sources_; // For each node that some piece has as an input.
};

} // namespace

std::optional<DividedPlan> cutLargeSlots(const plan::Plan &plan, const garble::Division &division) {
  const auto isLarge = [&](const plan::Stage &stage) {
    return division.hasTurns() && stage.indices.empty() && !stage.computedBy &&
           !division.sharedStages.contains(&stage - plan.stages.data()) &&
           plan.circuits[stage.classes[0].circuit].andCount() >
               std::ranges::min(division.turnGates) / 4 + 1;
  };
  if (std::ranges::none_of(plan.stages, isLarge))
    return std::nullopt;
  DividedPlan cut{plan, division};
  cut.plan.stages.clear();
  cut.division.sharedStages.clear();
  for (const plan::Stage &stage : plan.stages) {
    if (division.sharedStages.contains(&stage - plan.stages.data()))
      cut.division.sharedStages.insert(cut.plan.stages.size());
    if (isLarge(stage))
      SlotCutter(stage, plan.circuits[stage.classes[0].circuit], cut.plan).cut();
    else
      cut.plan.stages.push_back(stage);
  }
  return cut;
}

uint64_t wiresBetweenPieces(const plan::Circuit &circuit) {
  return std::ranges::count(Pieces(circuit).isPassedOn, true);
}

} // namespace wavegate::mix
