#include "compiler/circuit/small_slots.h"

#include "compiler/circuit/synthesis.h"

#include <bit>
#include <set>

namespace wavegate::circuit {
namespace {

constexpr double kBudgetPerSlot = 1 << 16;
constexpr double kMaxSearchBudget = 1 << 24;

class SmallSlot {
public:
  explicit SmallSlot(Netlist &netlist) : netlist_(netlist), xag_(netlist.xag) {}

  void run(plan::Goal goal, llvm::function_ref<double()> slots) {
    if (!findRows() || ands_ == 0)
      return;
    std::vector<Column> inputs;
    inputs.reserve(leaves_.size());
    for (const auto &[node, column] : leaves_)
      inputs.push_back(column);
    const std::vector<Column> expected = simulate();
    const int64_t budget = std::min(slots() * kBudgetPerSlot, kMaxSearchBudget);
    std::optional<Synthesis> found = synthesise(ones(), inputs, expected, ands_ - 1, budget);
    if (!found)
      return;
    while (goal == plan::Goal::Depth && found->depth > 1) {
      const unsigned depth = found->depth - 1;
      std::optional<Synthesis> shallower = synthesise(
          ones(), inputs, expected, found->ands.size() * found->depth / depth, budget, depth);
      if (!shallower)
        break;
      found = std::move(shallower);
    }
    // Before it is built: gates then fold by how the leaves are related, which the rows ignore.
    if (outputsOf(*found, std::move(inputs)) != expected)
      throw std::logic_error("a synthesised slot differs from its source");
    const uint32_t first = xag_.size();
    build(*found);
    xag_.apportionLines(first, andsByLine_);
  }

private:
  [[nodiscard]] Column ones() const { return ~Column{0} >> (kMaxRows - rows_); }

  /// The leaves are the bits of wires, and whatever else meets them. The latter take any values.
  bool findRows() {
    const std::vector<bool> live = findLiveNodes(netlist_);
    std::vector<bool> fromWires(live.size());
    std::map<uint32_t, std::vector<uint32_t>> wires; // The nodes of each site.
    std::set<uint32_t> others;
    for (uint32_t node = 1; node < live.size(); ++node) {
      const Xag::Node &gate = xag_[node];
      if (!live[node])
        continue;
      if (!gate.isGate()) {
        const uint32_t site = netlist_.inputs.at(node).site;
        fromWires[node] = netlist_.wireValues.contains(site);
        if (fromWires[node])
          wires[site].push_back(node);
      } else if (fromWires[gate.left.node()] || fromWires[gate.right.node()]) {
        fromWires[node] = true;
        if (gate.kind == Xag::Kind::And) {
          ++ands_;
          ++andsByLine_[gate.line];
        }
        for (const Literal operand : {gate.left, gate.right})
          if (!fromWires[operand.node()])
            others.insert(operand.node());
      }
    }
    for (Output &output : netlist_.outputs)
      if (fromWires[output.value.node()])
        outputs_.push_back(&output.value);
    return llvm::all_of(wires,
                        [&](const auto &wire) { return addWire(wire.first, wire.second); }) &&
           llvm::all_of(others, [&](uint32_t node) { return multiplyRows({&node, 1}, {0, 1}); });
  }

  bool addWire(uint32_t site, std::span<const uint32_t> nodes) {
    if (nodes.size() > kMaxSignals)
      return false;
    const plan::Interval values = netlist_.wireValues.at(site);
    std::set<uint32_t> patterns;
    const auto add = [&](int64_t value) {
      uint32_t pattern = 0;
      for (size_t k = 0; k < nodes.size(); ++k)
        pattern |= (value >> std::min(netlist_.inputs.at(nodes[k]).bit, 63U) & 1) << k;
      patterns.insert(pattern);
    };
    if (values.empty() || values.count() > kMaxRows) {
      for (uint32_t pattern = 0; pattern < 1U << nodes.size(); ++pattern)
        patterns.insert(pattern);
    } else {
      // A read that a guard turns off may give zero. It never gives a stale label: within a
      // wavefront it goes nowhere, and a grid with such reads of another does not join it.
      add(0);
      for (int64_t value = values.low; value <= values.high; ++value)
        add(value);
    }
    return multiplyRows(nodes, patterns);
  }

  /// Repeats the rows so far for each pattern of some more leaves.
  bool multiplyRows(std::span<const uint32_t> nodes, const std::set<uint32_t> &patterns) {
    if (rows_ * patterns.size() > kMaxRows)
      return false;
    for (auto &[node, column] : leaves_)
      for (size_t copy = 1; copy < patterns.size(); ++copy)
        column |= column << rows_;
    size_t first = 0;
    for (const uint32_t pattern : patterns) {
      for (size_t k = 0; k < nodes.size(); ++k)
        leaves_[nodes[k]] |= (pattern >> k & 1) != 0 ? ones() << first : 0;
      first += rows_;
    }
    rows_ = first;
    return true;
  }

  /// The outputs in each row.
  [[nodiscard]] std::vector<Column> simulate() const {
    std::vector<std::optional<Column>> columns(xag_.size());
    columns[0] = 0;
    const auto of = [&](Literal literal) {
      return columns[literal.node()].value() ^ (literal.inverted() ? ones() : 0);
    };
    for (uint32_t node = 1; node < xag_.size(); ++node) {
      const Xag::Node &gate = xag_[node];
      if (const auto leaf = leaves_.find(node); leaf != leaves_.end())
        columns[node] = leaf->second;
      else if (gate.isGate() && columns[gate.left.node()] && columns[gate.right.node()])
        columns[node] = gate.kind == Xag::Kind::And ? of(gate.left) & of(gate.right)
                                                    : of(gate.left) ^ of(gate.right);
    }
    std::vector<Column> results;
    results.reserve(outputs_.size());
    for (const Literal *output : outputs_)
      results.push_back(of(*output));
    return results;
  }

  [[nodiscard]] std::vector<Column> outputsOf(const Synthesis &synthesis,
                                              std::vector<Column> signals) const {
    signals.insert(signals.begin(), ones());
    const auto sum = [&](uint32_t mask) {
      Column column = 0;
      for (; mask != 0; mask &= mask - 1)
        column ^= signals[std::countr_zero(mask)];
      return column;
    };
    for (const auto &[a, b] : synthesis.ands)
      signals.push_back(sum(a) & sum(b));
    std::vector<Column> results(synthesis.outputs.size());
    std::ranges::transform(synthesis.outputs, results.begin(), sum);
    return results;
  }

  /// Builds the XOR from the largest sums that are there already.
  Literal sumOf(uint32_t mask) {
    if ((mask & 1) != 0)
      return ~sumOf(mask ^ 1);
    if (!sums_.contains(mask)) {
      const auto nearest = std::ranges::min_element(
          sums_, {}, [&](const auto &sum) { return std::popcount(sum.first ^ mask); });
      const Literal value = xag_.makeXor(nearest->second, sumOf(nearest->first ^ mask));
      sums_[mask] = value;
    }
    return sums_[mask];
  }

  void build(const Synthesis &synthesis) {
    sums_[0] = kFalse;
    uint32_t signal = 1;
    for (const auto &[node, column] : leaves_)
      sums_[signal <<= 1] = {node, false};
    for (const auto &[a, b] : synthesis.ands) {
      const Literal left = sumOf(a);
      const Literal product = xag_.makeAnd(left, sumOf(b));
      sums_[signal <<= 1] = product;
    }
    for (size_t i = 0; i < outputs_.size(); ++i)
      *outputs_[i] = sumOf(synthesis.outputs[i]);
  }

  Netlist &netlist_;
  Xag &xag_;
  size_t rows_ = 1;
  unsigned ands_ = 0;
  LineWeights andsByLine_;
  std::map<uint32_t, Column> leaves_; // By node.
  std::vector<Literal *> outputs_;    // The outputs that depend on wires.
  std::map<uint32_t, Literal> sums_;  // By mask of signals.
};

} // namespace

void synthesiseSmallSlot(Netlist &netlist, plan::Goal goal, llvm::function_ref<double()> slots) {
  SmallSlot(netlist).run(goal, slots);
}

} // namespace wavegate::circuit
