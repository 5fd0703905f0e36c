#include "runtime/garble/class_code.h"

#include "runtime/support/error.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace wavegate::garble {
namespace {

using plan::Literal;

/// The registers of one bundle take no more labels than this: 1 MiB, to stay in cache.
constexpr uint32_t kMaxBundleLabels = 1 << 16;
/// In a large circuit, a level of this many ops is worth a step of its own, on many workers.
constexpr size_t kWideLevel = size_t{4} * kMaxGroupOps;
constexpr uint32_t kUnused = 0;
constexpr uint32_t kForever = UINT32_MAX;

/// A gate's level: the ANDs on the longest path to it, then the XORs since the last of them.
/// An AND has no such XORs, so it sorts before the XORs that read it. Each kind of AND in a level
/// counts as a level of its own.
using Level = std::pair<uint32_t, uint32_t>;

class Assembler {
public:
  Assembler(const plan::SlotClass &slots, const plan::Circuit &circuit,
            std::span<const GateOp> gates, Code &code)
      : slots_(slots), circuit_(circuit), gates_(gates), code_(code),
        registerOf_(circuit.nodeCount()), lastUse_(circuit.nodeCount(), kUnused) {}

  ClassCode run(bool mayCorrect) {
    const size_t firstGroup = code_.groups.size();
    const std::vector<std::span<const uint32_t>> levels = levelize();
    findLastUses(levels);
    emitInputs();
    for (uint32_t i = 0; i < levels.size(); ++i)
      emitGates(levels[i], i + 1);
    emitOutputs();
    if (code_.ops.size() > UINT32_MAX)
      fail(Fault::Input, "the plan's circuits have too many gates");

    const uint64_t rows = uint64_t{result_.gateRows} + (mayCorrect ? result_.outputs : 0);
    result_.isLarge = rows > kMaxBundleRows || result_.registers > kMaxBundleLabels;
    if (result_.isLarge) {
      code_.sharedLabels = std::max(code_.sharedLabels, result_.registers);
      return std::move(result_);
    }
    result_.bundleLanes = std::bit_floor(
        std::min<uint64_t>({kMaxBundleLanes, kMaxBundleRows / std::max<uint64_t>(rows, 1),
                            kMaxBundleLabels / std::max(result_.registers, 1U)}));
    result_.segments = {{.firstGroup = static_cast<uint32_t>(firstGroup),
                         .groupCount = static_cast<uint32_t>(code_.groups.size() - firstGroup),
                         .gateRows = result_.gateRows,
                         .andCount = result_.andCount}};
    code_.circuits.push_back({result_.segments[0].firstGroup, result_.segments[0].groupCount});
    code_.workerLabels = std::max(code_.workerLabels, result_.registers * result_.bundleLanes);
    return std::move(result_);
  }

private:
  [[nodiscard]] const plan::Gate &gateAt(uint32_t node) const {
    return circuit_.gates[node - circuit_.firstGateNode()];
  }

  [[nodiscard]] GateOp opAt(uint32_t node) const { return gates_[node - circuit_.firstGateNode()]; }

  std::vector<std::span<const uint32_t>> levelize() {
    std::vector<Level> levelOf(circuit_.firstGateNode());
    for (const plan::Gate &gate : circuit_.gates) {
      const auto [ands, xors] = std::max(levelOf[gate.left.node()], levelOf[gate.right.node()]);
      levelOf.push_back(gate.kind == plan::GateKind::And ? Level(ands + 1, 0)
                                                         : Level(ands, xors + 1));
    }
    order_.resize(circuit_.gates.size());
    std::iota(order_.begin(), order_.end(), circuit_.firstGateNode());
    const auto rank = [&](uint32_t node) { return std::pair(levelOf[node], opAt(node).kind); };
    std::ranges::sort(order_, {}, [&](uint32_t node) { return std::pair(rank(node), node); });
    std::vector<std::span<const uint32_t>> levels;
    for (size_t begin = 0, end = 1; begin < order_.size(); ++end) {
      if (end == order_.size() || rank(order_[end]) != rank(order_[begin])) {
        levels.emplace_back(&order_[begin], end - begin);
        begin = end;
      }
    }
    return levels;
  }

  void findLastUses(const std::vector<std::span<const uint32_t>> &levels) {
    for (uint32_t i = 0; i < levels.size(); ++i)
      for (const uint32_t node : levels[i])
        lastUse_[gateAt(node).left.node()] = lastUse_[gateAt(node).right.node()] = i + 1;
    for (const Literal output : circuit_.outputs)
      lastUse_[output.node()] = kForever;
  }

  uint32_t allocate(uint32_t node) {
    if (free_.empty())
      free_.push_back(result_.registers++);
    registerOf_[node] = free_.back();
    free_.pop_back();
    return registerOf_[node];
  }

  void emitInputs() {
    uint32_t node = 1;
    uint32_t operand = 0;
    const auto emit = [&](const auto &sources) {
      for (const auto &source : sources) {
        for (const uint32_t bit : source.bits)
          code_.ops.push_back({allocate(node++), operand, bit, 0});
        ++operand;
      }
    };
    size_t firstOp = code_.ops.size();
    emit(slots_.reads);
    closeLevel(OpKind::Load, firstOp);
    firstOp = code_.ops.size();
    emit(slots_.publics);
    if (lastUse_[0] != kUnused)
      code_.ops.push_back(
          {allocate(0), static_cast<uint32_t>(operand + slots_.writes.size()), 0, 0});
    closeLevel(OpKind::Public, firstOp);
  }

  void emitGates(std::span<const uint32_t> nodes, uint32_t level) {
    const size_t firstOp = code_.ops.size();
    for (const uint32_t node : nodes) {
      plan::Gate gate = gateAt(node);
      if (opAt(node).swapsOperands)
        std::swap(gate.left, gate.right);
      code_.ops.push_back({allocate(node), registerOf_[gate.left.node()],
                           registerOf_[gate.right.node()],
                           (gate.left.inverted() ? kInvertLeft : 0) |
                               (gate.right.inverted() ? kInvertRight : 0) | node << kFlagBits});
    }
    closeLevel(opAt(nodes[0]).kind, firstOp);
    // Only now, since the ops of a level may run in any order.
    for (const uint32_t node : nodes) {
      for (const Literal operand : {gateAt(node).left, gateAt(node).right}) {
        if (lastUse_[operand.node()] == level) {
          lastUse_[operand.node()] = kUnused;
          free_.push_back(registerOf_[operand.node()]);
        }
      }
    }
  }

  void emitOutputs() {
    const size_t firstOp = code_.ops.size();
    auto operand = static_cast<uint32_t>(slots_.reads.size() + slots_.publics.size());
    auto output = circuit_.outputs.begin();
    for (const plan::Access &write : slots_.writes) {
      for (const uint32_t bit : write.bits) {
        code_.ops.push_back(
            {registerOf_[output->node()], operand, bit,
             (output->inverted() ? kInvertLeft : 0) | result_.outputs++ << kFlagBits});
        ++output;
      }
      ++operand;
    }
    const size_t firstGroup = code_.groups.size();
    closeLevel(OpKind::Store, firstOp);
    result_.storeGroups = code_.groups.size() - firstGroup;
  }

  /// Cuts the ops from `firstOp` on into groups, and notes the segments that a large circuit
  /// would need: one for each group of a wide level, and one for each stretch of narrow levels.
  void closeLevel(OpKind kind, size_t firstOp) {
    const bool wide = code_.ops.size() - firstOp >= kWideLevel;
    std::vector<Segment> &segments = result_.segments;
    for (size_t op = firstOp; op < code_.ops.size(); op += kMaxGroupOps) {
      const uint16_t count = std::min<size_t>(code_.ops.size() - op, kMaxGroupOps);
      const uint32_t rows = rowsOf(kind) * count;
      const uint32_t ands = rows != 0 ? count : 0;
      if (wide || !segmentIsOpen_ || segments.back().gateRows + rows > kMaxBundleRows)
        segments.push_back({.firstGroup = static_cast<uint32_t>(code_.groups.size()),
                            .rowsBefore = result_.gateRows,
                            .startsStep = !wide || op == firstOp});
      segmentIsOpen_ = !wide;
      ++segments.back().groupCount;
      segments.back().andCount += ands;
      segments.back().gateRows += rows;
      code_.groups.push_back(
          {kind, count, static_cast<uint32_t>(op), result_.andCount, result_.gateRows});
      result_.gateRows += rows;
      result_.andCount += ands;
    }
  }

  const plan::SlotClass &slots_;
  const plan::Circuit &circuit_;
  std::span<const GateOp> gates_;
  Code &code_;
  ClassCode result_;
  std::vector<uint32_t> order_;
  std::vector<uint32_t> registerOf_;
  std::vector<uint32_t> lastUse_; // The last level that reads each node, counted from 1.
  std::vector<uint32_t> free_;
  bool segmentIsOpen_ = false;
};

} // namespace

ClassCode assemble(const plan::SlotClass &slots, const plan::Circuit &circuit,
                   std::span<const GateOp> gates, bool mayCorrect, Code &code) {
  return Assembler(slots, circuit, gates, code).run(mayCorrect);
}

} // namespace wavegate::garble
