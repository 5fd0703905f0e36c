// A run of links acts as one link does: its result is offset ^ (gain & main), where main is that of
// its first. So runs can be joined in any tree that keeps their order. In a tree of L levels, a
// side that arrives at level t takes an aligned 2^t of the 2^L leaves, and packing the sides from
// the left gives the lowest tree. One pass forwards packs every chain. One pass backwards gives
// each node a deadline, and only a link that would miss its own is taken from the tree.
#include "compiler/circuit/lookahead.h"

#include "compiler/circuit/gate_limit.h"

#include <llvm/Support/MathExtras.h>

#include <bit>

namespace wavegate::circuit {
namespace {

/// Timing::used counts a full tree as 2 to this power.
constexpr uint32_t kTreeBits = 30;
constexpr uint32_t kFullTree = 1 << kTreeBits;
/// A side that is earlier by more levels than this counts as no earlier.
constexpr uint32_t kMaxHeadStart = 24;
/// The links that may continue one chain. Each bit of a choice could otherwise continue the
/// comparison before it, and spend several ANDs on one level.
constexpr uint8_t kMaxBranches = 2;
constexpr uint32_t kNoDeadline = UINT32_MAX;

} // namespace

uint32_t depthOnShares(const plan::Circuit &circuit, std::span<const plan::Origins> origins) {
  std::vector<std::pair<plan::Origins, uint32_t>> nodes;
  nodes.reserve(circuit.nodeCount());
  for (const plan::Origins input : origins.first(circuit.firstGateNode()))
    nodes.emplace_back(input, 0);
  for (const plan::Gate &gate : circuit.gates) {
    const auto [left, leftLevel] = nodes[gate.left.node()];
    const auto [right, rightLevel] = nodes[gate.right.node()];
    const bool takesLevel = gate.kind == plan::GateKind::And && plan::andNeedsPeer(left, right);
    nodes.emplace_back(left | right, std::max(leftLevel, rightLevel) + takesLevel);
  }
  uint32_t depth = 0;
  for (const Literal output : circuit.outputs)
    depth = std::max(depth, nodes[output.node()].second);
  return depth;
}

Lookahead::Lookahead(const plan::Circuit &circuit, std::span<const plan::Origins> origins)
    : circuit_(circuit), origins_(origins), chains_(circuit, origins), timings_(chains_.size()) {
  std::vector<bool> live(chains_.size());
  for (const Literal output : circuit.outputs)
    live[chains_.copyOf(output).node()] = true;
  for (uint32_t node = chains_.size(); node-- > circuit.firstGateNode();)
    if (live[node])
      live[chains_[node].main.node()] = live[chains_[node].side.node()] = true;

  std::vector<uint8_t> branches(chains_.size());
  for (uint32_t node = circuit.firstGateNode(); node < chains_.size(); ++node) {
    const Chains::Node &gate = chains_[node];
    if (!live[node])
      continue;
    if (gate.kind != Chains::Kind::Link) {
      timings_[node].level = std::max(levelOf(gate.main), levelOf(gate.side));
      continue;
    }
    const uint32_t latest = chains_[gate.main.node()].latest;
    const bool continues =
        chains_[latest].kind == Chains::Kind::Link && branches[latest] < kMaxBranches;
    branches[latest] += continues;
    timings_[node] = place(node, continues ? latest : 0);
  }
  for (const Literal output : circuit.outputs)
    leastDepth_ = std::max(leastDepth_, levelOf(chains_.copyOf(output)));
}

Lookahead::Timing Lookahead::place(uint32_t link, uint32_t previous) const {
  const Chains::Node &gate = chains_[link];
  const Timing before =
      previous != 0 ? timings_[previous] : Timing{.level = levelOf(gate.main), .used = kFullTree};
  // The rest enters where the link joins the previous one, so it only has a say in the alignment.
  uint32_t ready = levelOf(gate.side);
  chains_.forEachOfRest(gate.main, [&](Literal term) { ready = std::max(ready, levelOf(term)); });
  const uint32_t top = std::max(before.level, ready);
  const auto leavesOf = [&](uint32_t level) {
    return kFullTree >> std::min(top - level, kMaxHeadStart);
  };
  const uint32_t start =
      top > before.level ? kFullTree : llvm::alignTo(before.used, leavesOf(ready));
  const uint32_t end = start + leavesOf(levelOf(gate.side));
  if (start == kFullTree)
    return {top + 1, previous, end / 2, top + 1, 0, link};
  Timing timing{top,      previous,     end, top + 1 + std::countr_zero(start) - kTreeBits,
                previous, before.anchor};
  while (timings_[timing.higher].rank <= timing.rank)
    timing.higher = timings_[timing.higher].higher;
  return timing;
}

class Lookahead::Rebuilder {
public:
  Rebuilder(const Lookahead &source, uint32_t depth)
      : circuit_(source.circuit_), chains_(source.chains_), timings_(source.timings_),
        deadlines_(chains_.size(), kNoDeadline) {
    for (const Literal output : circuit_.outputs)
      need(chains_.copyOf(output), depth);
    for (uint32_t node = chains_.size(); node-- > circuit_.firstGateNode() && !isTooLarge();)
      if (deadlines_[node] != kNoDeadline)
        needOperands(node);
  }

  [[nodiscard]] bool isTooLarge() const {
    constexpr size_t kNodesOfRun = 20; // At most, with the XORs of its rest.
    return 3 * size_t{chains_.size()} + kNodesOfRun * runs_.size() > kMaxNodes;
  }

  plan::Circuit build(std::vector<uint32_t> &marked) {
    built_.resize(chains_.size());
    for (uint32_t node = 1; node < chains_.size(); ++node)
      if (node < circuit_.firstGateNode())
        built_[node] = xag_.addInput();
      else if (deadlines_[node] != kNoDeadline)
        built_[node] = buildGate(node);
    std::vector<Literal> outputs;
    outputs.reserve(circuit_.outputs.size());
    for (const Literal output : circuit_.outputs)
      outputs.push_back(builtOf(chains_.copyOf(output)));
    for (uint32_t &gate : marked)
      gate = builtOf(chains_.copyOf({circuit_.firstGateNode() + gate, false})).node();
    return liveCircuit(xag_, outputs, marked);
  }

private:
  struct Effect {
    Literal gain;
    Literal offset;
  };
  struct Run {
    uint32_t gainDeadline = kNoDeadline;
    uint32_t offsetDeadline = kNoDeadline;
    std::optional<Effect> built;
  };

  [[nodiscard]] bool comesFromTree(uint32_t node) const {
    return chains_[node].kind == Chains::Kind::Link && timings_[node].anchor != node &&
           deadlines_[node] == timings_[node].level;
  }

  /// The first link of a run's later half.
  [[nodiscard]] uint32_t middleOf(uint32_t first, uint32_t last) const {
    while (timings_[last].higher > first)
      last = timings_[last].higher;
    return last;
  }

  void need(Literal literal, uint32_t deadline) {
    deadlines_[literal.node()] = std::min(deadlines_[literal.node()], deadline);
  }

  void needOperands(uint32_t node) {
    const uint32_t deadline = deadlines_[node];
    if (comesFromTree(node)) {
      need(chains_[timings_[node].anchor].main, deadline - 1);
      return needRun(timings_[node].anchor, node, deadline - 1, deadline);
    }
    for (const Literal operand : {chains_[node].main, chains_[node].side})
      need(operand, deadline - (chains_[node].kind == Chains::Kind::Link));
  }

  void needRun(uint32_t first, uint32_t last, uint32_t gainDeadline, uint32_t offsetDeadline) {
    if (first == last)
      return need(chains_[first].side, gainDeadline);
    Run &run = runs_[{first, last}];
    if (run.gainDeadline <= gainDeadline && run.offsetDeadline <= offsetDeadline)
      return;
    run.gainDeadline = gainDeadline = std::min(run.gainDeadline, gainDeadline);
    run.offsetDeadline = offsetDeadline = std::min(run.offsetDeadline, offsetDeadline);
    const uint32_t middle = middleOf(first, last);
    needRun(middle, last, std::min(gainDeadline, offsetDeadline) - 1, offsetDeadline);
    needRun(first, timings_[middle].previous, gainDeadline - 1, offsetDeadline - 1);
    chains_.forEachOfRest(chains_[middle].main,
                          [&](Literal term) { need(term, offsetDeadline - 1); });
  }

  [[nodiscard]] Literal builtOf(Literal literal) const {
    return built_[literal.node()].invertedIf(literal.inverted());
  }

  Literal apply(Effect effect, Literal main) {
    return xag_.makeXor(effect.offset, xag_.makeAnd(effect.gain, main));
  }

  Literal buildGate(uint32_t node) {
    const Chains::Node &gate = chains_[node];
    if (const uint32_t anchor = timings_[node].anchor; comesFromTree(node))
      return apply(buildRun(anchor, node), builtOf(chains_[anchor].main));
    return gate.kind == Chains::Kind::Xor ? xag_.makeXor(builtOf(gate.main), builtOf(gate.side))
                                          : xag_.makeAnd(builtOf(gate.main), builtOf(gate.side));
  }

  Effect buildRun(uint32_t first, uint32_t last) {
    if (first == last)
      return {builtOf(chains_[first].side), kFalse};
    std::optional<Effect> &built = runs_.find({first, last})->second.built;
    if (!built) {
      const uint32_t middle = middleOf(first, last);
      const Effect earlier = buildRun(first, timings_[middle].previous);
      const Effect later = buildRun(middle, last);
      Literal rest = kFalse;
      chains_.forEachOfRest(chains_[middle].main,
                            [&](Literal term) { rest = xag_.makeXor(rest, builtOf(term)); });
      built = {xag_.makeAnd(later.gain, earlier.gain),
               apply(later, xag_.makeXor(rest, earlier.offset))};
    }
    return *built;
  }

  const plan::Circuit &circuit_;
  const Chains &chains_;
  const std::vector<Timing> &timings_;
  std::vector<uint32_t> deadlines_;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, Run> runs_; // By their first and last links.
  Xag xag_;
  std::vector<Literal> built_;
};

plan::Circuit Lookahead::within(uint32_t depth, std::vector<uint32_t> &marked) const {
  depth = std::max(depth, leastDepth_);
  if (depthOnShares(circuit_, origins_) <= depth)
    return circuit_;
  Rebuilder rebuilder(*this, depth);
  return rebuilder.isTooLarge() ? circuit_ : rebuilder.build(marked);
}

} // namespace wavegate::circuit
