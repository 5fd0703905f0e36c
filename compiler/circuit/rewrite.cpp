#include "compiler/circuit/rewrite.h"

#include "compiler/circuit/small_functions.h"
#include "compiler/circuit/xag.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace wavegate::circuit {
namespace {

using plan::GateKind;

/// A cut grows from its root one gate at a time, and may pass through more leaves than it can use.
constexpr size_t kMaxConeGates = 12;
constexpr size_t kMaxLeaves = 6;
constexpr unsigned kMaxPasses = 3;

using Nodes = llvm::SmallVector<uint32_t, kMaxConeGates + 1>;

/// A circuit in which a gate can be redefined, by gates that are added after it.
class Rewriter {
public:
  Rewriter(const plan::Circuit &circuit, std::vector<uint32_t> lines,
           std::optional<uint32_t> mostDepth)
      : source_(circuit), nodes_(circuit.firstGateNode()), lines_(std::move(lines)) {
    nodes_.reserve(circuit.nodeCount());
    for (const plan::Gate &gate : circuit.gates)
      nodes_.push_back({gate});
    for (const Literal output : circuit.outputs)
      retain(output.node());
    if (mostDepth)
      findDeadlines(*mostDepth);
  }

  void improve() {
    for (uint32_t node = source_.firstGateNode(); node < source_.nodeCount(); ++node) {
      if (nodes_[node].users > 0)
        improve(node);
      updateLevel(node);
    }
  }

  /// Hashes and folds the live gates into a new circuit.
  plan::Circuit finish(std::vector<uint32_t> &marked, std::vector<uint32_t> &lines) const {
    Xag xag;
    std::vector<std::optional<Literal>> built(nodes_.size());
    built[0] = kFalse;
    for (uint32_t node = 1; node < source_.firstGateNode(); ++node)
      built[node] = xag.addInput();
    for (uint32_t node = source_.firstGateNode(); node < source_.nodeCount(); ++node)
      if (nodes_[node].users > 0)
        build(node, xag, built);

    std::vector<Literal> outputs;
    outputs.reserve(source_.outputs.size());
    for (const Literal output : source_.outputs)
      outputs.push_back(built[output.node()]->invertedIf(output.inverted()));
    for (uint32_t &gate : marked)
      gate = built[source_.firstGateNode() + gate].value_or(kFalse).node();
    return liveCircuit(xag, outputs, marked, lines_.empty() ? nullptr : &lines);
  }

private:
  struct Node {
    plan::Gate gate{}; ///< An operand may be constant.
    uint32_t users = 0;
    TruthTable function = 0; ///< Of the cut that is being tried.
  };

  [[nodiscard]] bool isGate(uint32_t node) const { return node >= source_.firstGateNode(); }
  [[nodiscard]] std::array<uint32_t, 2> operandsOf(uint32_t node) const {
    return {nodes_[node].gate.left.node(), nodes_[node].gate.right.node()};
  }

  void findDeadlines(uint32_t depth) {
    deadlines_.assign(source_.nodeCount(), depth);
    levels_.resize(source_.nodeCount());
    for (uint32_t node = source_.nodeCount(); node-- > source_.firstGateNode();)
      for (const uint32_t operand : operandsOf(node))
        deadlines_[operand] = std::min<int64_t>(
            deadlines_[operand], deadlines_[node] - (nodes_[node].gate.kind == GateKind::And));
  }

  [[nodiscard]] uint32_t levelOf(const Recipe &recipe, const Nodes &leaves) const {
    std::array<uint32_t, 8> signals{};
    for (size_t k = 0; k < leaves.size(); ++k)
      signals[k] = levels_[leaves[k]];
    const auto latest = [&](unsigned mask) {
      uint32_t level = 0;
      for (; mask != 0; mask &= mask - 1)
        level = std::max(level, signals[std::countr_zero(mask)]);
      return level;
    };
    for (unsigned k = 0; k < recipe.andCount; ++k)
      signals[kSmallInputs + k] = latest(recipe.operands[k][0] | recipe.operands[k][1]) + 1;
    return latest(recipe.result);
  }

  /// Its operands must have their levels.
  void updateLevel(uint32_t node) {
    if (deadlines_.empty())
      return;
    levels_.resize(nodes_.size());
    const auto [left, right] = operandsOf(node);
    levels_[node] =
        std::max(levels_[left], levels_[right]) + (nodes_[node].gate.kind == GateKind::And);
  }

  [[nodiscard]] uint32_t lineOf(uint32_t node) const {
    return lines_.empty() ? 0 : lines_[node - source_.firstGateNode()];
  }

  /// The line of the AND nearest to the root, of those that the cut replaces.
  [[nodiscard]] uint32_t lineOfCut(uint32_t root, const Nodes &leaves) const {
    Nodes cone = {root};
    for (size_t i = 0; i < cone.size(); ++i) {
      if (nodes_[cone[i]].gate.kind == GateKind::And)
        return lineOf(cone[i]);
      for (const uint32_t operand : operandsOf(cone[i]))
        if (isGate(operand) && !llvm::is_contained(leaves, operand) &&
            !llvm::is_contained(cone, operand))
          cone.push_back(operand);
    }
    return lineOf(root);
  }

  /// Counts one user more or less, and passes it on where a gate comes to life or dies.
  void changeUsers(uint32_t first, bool more) {
    for (llvm::SmallVector<uint32_t> pending = {first}; !pending.empty();) {
      const uint32_t node = pending.pop_back_val();
      nodes_[node].users += more ? 1 : -1;
      if (nodes_[node].users == (more ? 1 : 0) && isGate(node))
        llvm::append_range(pending, operandsOf(node));
    }
  }
  void retain(uint32_t node) { changeUsers(node, true); }
  void release(uint32_t node) { changeUsers(node, false); }

  void improve(uint32_t root) {
    // Most gates are ruled out here: a lone AND can be saved only if it is really an XOR.
    if (andsFreedWith(root, [&](uint32_t node) { return isGate(node); }) < 2)
      return;
    Nodes cone;
    Nodes leaves = {root};
    Nodes bestLeaves;
    Recipe best;
    int bestGain = 0;
    while (cone.size() < kMaxConeGates && grow(cone, leaves)) {
      if (leaves.size() > kSmallInputs || cone.size() < 2)
        continue;
      const int freed =
          andsFreedWith(root, [&](uint32_t node) { return llvm::is_contained(cone, node); });
      if (freed <= bestGain)
        continue;
      const TruthTable function = functionOf(root, leaves);
      if (freed - static_cast<int>(fewestPossibleAnds(function)) <= bestGain)
        continue;
      if (const Recipe recipe = cheapestRecipe(function);
          freed - recipe.andCount > bestGain &&
          (deadlines_.empty() || levelOf(recipe, leaves) <= deadlines_[root])) {
        bestGain = freed - recipe.andCount;
        best = recipe;
        bestLeaves = leaves;
      }
    }
    if (bestGain > 0)
      redefine(root, best, bestLeaves);
  }

  /// Moves into the cone the leaf that brings the fewest new ones; of those, the latest.
  bool grow(Nodes &cone, Nodes &leaves) const {
    const auto isNew = [&](uint32_t node) {
      return node != 0 && !llvm::is_contained(leaves, node) && !llvm::is_contained(cone, node);
    };
    uint32_t *chosen = nullptr;
    size_t fewest = 0;
    for (uint32_t &leaf : leaves) {
      if (!isGate(leaf))
        continue;
      const size_t count = llvm::count_if(operandsOf(leaf), isNew);
      if (chosen == nullptr || count < fewest || (count == fewest && leaf > *chosen)) {
        chosen = &leaf;
        fewest = count;
      }
    }
    if (chosen == nullptr || leaves.size() + fewest > kMaxLeaves + 1)
      return false;
    cone.push_back(*chosen);
    leaves.erase(chosen);
    for (const uint32_t operand : operandsOf(cone.back()))
      if (isNew(operand))
        leaves.push_back(operand);
    return true;
  }

  /// The ANDs that only the root needs, among the nearest gates that are `inside`.
  template <typename Predicate>
  int andsFreedWith(uint32_t root, Predicate inside) {
    Nodes dying = {root};
    int ands = 0;
    for (size_t i = 0; i < dying.size(); ++i) {
      ands += nodes_[dying[i]].gate.kind == GateKind::And;
      for (const uint32_t operand : operandsOf(dying[i]))
        if (--nodes_[operand].users == 0 && inside(operand) && dying.size() < kMaxConeGates)
          dying.push_back(operand);
    }
    for (const uint32_t node : dying)
      for (const uint32_t operand : operandsOf(node))
        ++nodes_[operand].users;
    return ands;
  }

  TruthTable functionOf(uint32_t root, const Nodes &leaves) {
    Nodes known = leaves;
    known.push_back(0);
    for (size_t k = 0; k < leaves.size(); ++k)
      nodes_[leaves[k]].function = kInputTables[k];
    return evaluate({root, false}, known);
  }

  TruthTable evaluate(Literal literal, Nodes &known) {
    Node &node = nodes_[literal.node()];
    if (!llvm::is_contained(known, literal.node())) {
      const TruthTable left = evaluate(node.gate.left, known);
      const TruthTable right = evaluate(node.gate.right, known);
      node.function = node.gate.kind == GateKind::And ? left & right : left ^ right;
      known.push_back(literal.node());
    }
    return literal.inverted() ? ~node.function : node.function;
  }

  void redefine(uint32_t root, const Recipe &recipe, const Nodes &leaves) {
    std::array<Literal, 8> signals;
    for (size_t k = 0; k < leaves.size(); ++k)
      signals[k] = {leaves[k], false};
    const auto append = [&](GateKind kind, Literal left, Literal right) {
      nodes_.push_back({{kind, left, right}});
      updateLevel(nodes_.size() - 1);
      return Literal(nodes_.size() - 1, false);
    };
    const auto sum = [&](uint8_t mask) {
      Literal total = kFalse;
      for (size_t k = 0; k < signals.size(); ++k)
        if ((mask >> k & 1) != 0)
          total = total == kFalse ? signals[k] : append(GateKind::Xor, total, signals[k]);
      return total;
    };
    for (unsigned k = 0; k < recipe.andCount; ++k) {
      const Literal left = sum(recipe.operands[k][0]);
      signals[kSmallInputs + k] = append(GateKind::And, left, sum(recipe.operands[k][1]));
    }
    const Literal result = sum(recipe.result);
    if (!lines_.empty())
      lines_.resize(nodes_.size() - source_.firstGateNode(), lineOfCut(root, leaves));
    const std::array<uint32_t, 2> before = operandsOf(root);
    nodes_[root].gate = {GateKind::Xor, result, Literal::constant(recipe.inverted)};
    for (const uint32_t operand : operandsOf(root))
      retain(operand);
    for (const uint32_t operand : before)
      release(operand);
  }

  /// A redefined gate reads nodes that come after it, which are then built first.
  void build(uint32_t root, Xag &xag, std::vector<std::optional<Literal>> &built) const {
    for (llvm::SmallVector<uint32_t> pending = {root}; !pending.empty();) {
      const plan::Gate &gate = nodes_[pending.back()].gate;
      const std::optional<Literal> left = built[gate.left.node()];
      const std::optional<Literal> right = built[gate.right.node()];
      if (!left || !right) {
        pending.push_back((left ? gate.right : gate.left).node());
        continue;
      }
      const Literal a = left->invertedIf(gate.left.inverted());
      const Literal b = right->invertedIf(gate.right.inverted());
      xag.setLine(lineOf(pending.back()));
      built[pending.pop_back_val()] =
          gate.kind == GateKind::And ? xag.makeAnd(a, b) : xag.makeXor(a, b);
    }
  }

  const plan::Circuit &source_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> lines_; // By gate, or empty.
  // By node; empty if depth does not count.
  std::vector<uint32_t> levels_;
  std::vector<int64_t> deadlines_;
};

} // namespace

plan::Circuit rewrite(const plan::Circuit &circuit, std::vector<uint32_t> &marked,
                      std::vector<uint32_t> &lines, std::optional<uint32_t> mostDepth) {
  plan::Circuit result;
  const plan::Circuit *source = &circuit;
  for (unsigned pass = 0; pass < kMaxPasses; ++pass) {
    const uint32_t before = source->andCount();
    Rewriter rewriter(*source, std::exchange(lines, {}), mostDepth);
    rewriter.improve();
    result = rewriter.finish(marked, lines);
    source = &result;
    // Another pass costs as much as this one, and gains less.
    if (result.andCount() >= before - before / 100)
      break;
  }
  return result;
}

} // namespace wavegate::circuit
