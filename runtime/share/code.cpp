#include "runtime/share/code.h"

#include "runtime/share/timing.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace wavegate::share {
namespace {

using plan::KnownBy;
using plan::Literal;

/// Writes the ops of one class, at first with nodes in place of registers.
class ClassAssembler {
public:
  ClassAssembler(const plan::Plan &plan, const plan::Stage &stage, const plan::SlotClass &slots,
                 const Timing &timing, plan::Party party)
      : party_(party), origins_(plan::originsOf(plan, slots)),
        levels_(timing.levelsOf(stage, slots, origins_)) {
    const plan::Circuit &circuit = plan.circuits[slots.circuit];
    uint32_t operand = 0;
    uint32_t node = 1;
    const auto addInputs = [&](OpKind kind, const auto &sources) {
      for (const auto &source : sources) {
        for (const uint32_t bit : source.bits) {
          add({.kind = kind, .reg = node, .left = operand, .right = bit}, levels_[node]);
          ++node;
        }
        ++operand;
      }
    };
    addInputs(OpKind::Load, slots.reads);
    addInputs(OpKind::Public, slots.publics);
    for (const plan::Gate &gate : circuit.gates)
      addGate(gate, node++);
    code_.moves = circuit.inputCount + circuit.outputs.size();
    auto output = circuit.outputs.begin();
    for (const plan::Access &write : slots.writes) {
      for (const uint32_t bit : write.bits)
        addStore(*output++, operand, bit, timing.levelOfWrite(write.store, bit));
      ++operand;
    }
  }

  ClassCode finish() && {
    sortIntoLevels();
    allocateRegisters();
    std::ranges::for_each(code_.ops, dropOthersOperands);
    return std::move(code_);
  }

private:
  /// Whether this party's share of a wire changes when a public bit is added to that wire.
  [[nodiscard]] bool addsPublicsTo(uint32_t node) const {
    const KnownBy knownBy = origins_[node].knownBy();
    return knownBy == KnownBy::Public || (knownBy == KnownBy::Bob) == (party_ == plan::Party::Bob);
  }
  [[nodiscard]] bool isPublic(uint32_t node) const {
    return origins_[node].knownBy() == KnownBy::Public;
  }
  [[nodiscard]] bool flips(Literal literal) const {
    return literal.inverted() && addsPublicsTo(literal.node());
  }

  void add(const Op &op, uint32_t level) {
    unsorted_.push_back(op);
    turns_.push_back(2 * level + (op.kind == OpKind::And));
  }

  void addGate(const plan::Gate &gate, uint32_t node) {
    Literal left = gate.left;
    Literal right = gate.right;
    if (gate.kind == plan::GateKind::Xor) {
      if (isPublic(left.node()))
        std::swap(left, right);
      const bool dropsRight = isPublic(right.node()) && !addsPublicsTo(left.node());
      add({OpKind::Xor, {}, false, dropsRight, node, left.node(), right.node()}, levels_[node]);
      return;
    }
    if (origins_[left.node()].knownBy() == KnownBy::Nobody)
      std::swap(left, right);
    const KnownBy owner = origins_[left.node()].knownBy();
    const AndKind kind = owner == KnownBy::Alice ? AndKind::AliceKnows
                         : owner == KnownBy::Bob ? AndKind::BobKnows
                                                 : AndKind::Shared;
    const bool isJoint = needsPeer(gate, origins_);
    (kind == AndKind::Shared ? code_.ands.triples : code_.ands.products) += isJoint;
    add({isJoint ? OpKind::And : OpKind::LocalAnd, kind, flips(left), flips(right), node,
         left.node(), right.node()},
        levels_[node] - isJoint);
  }

  /// Memory holds shares, so Bob stores 0 for a public wire.
  void addStore(Literal output, uint32_t operand, uint32_t bit, uint32_t level) {
    const bool drops = isPublic(output.node()) && party_ == plan::Party::Bob;
    add({OpKind::Store, {}, flips(output) && !drops, drops, output.node(), operand, bit}, level);
  }

  /// Until here, `flipsRight` has marked a public operand that is the other party's to add. It was
  /// kept so that both parties count the same registers.
  static void dropOthersOperands(Op &op) {
    if ((op.kind == OpKind::Xor || op.kind == OpKind::Store) && std::exchange(op.flipsRight, false))
      (op.kind == OpKind::Xor ? op.right : op.reg) = 0;
  }

  /// A counting sort, which keeps the circuit's order within a level.
  void sortIntoLevels() {
    const uint32_t last = turns_.empty() ? 0 : std::ranges::max(turns_);
    code_.levels.resize((last + 1) / 2 + 1);
    std::vector<uint32_t> starts(2 * code_.levels.size() + 1);
    for (const uint32_t turn : turns_)
      ++starts[turn + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (size_t level = 0; level < code_.levels.size(); ++level)
      code_.levels[level] = {starts[2 * level], starts[2 * level + 1], starts[2 * level + 2]};
    code_.ops.resize(unsorted_.size());
    for (size_t i = 0; i < unsorted_.size(); ++i)
      code_.ops[starts[turns_[i]]++] = unsorted_[i];
  }

  template <typename Visit>
  static void forEachSource(Op &op, const Visit &visit) {
    if (op.kind == OpKind::Store) {
      visit(op.reg);
    } else if (op.kind != OpKind::Load && op.kind != OpKind::Public) {
      visit(op.left);
      visit(op.right);
    }
  }

  void allocateRegisters() {
    std::vector<uint32_t> uses(origins_.size());
    std::vector<uint32_t> registers(origins_.size());
    std::vector<uint32_t> free;
    for (Op &op : code_.ops)
      forEachSource(op, [&](uint32_t node) { ++uses[node]; });
    const auto define = [&](Op &op) {
      if (free.empty())
        free.push_back(code_.registers++);
      const uint32_t node = std::exchange(op.reg, free.back());
      registers[node] = op.reg;
      if (uses[node] > 0)
        free.pop_back();
    };
    const auto use = [&](uint32_t &source) {
      const uint32_t node = std::exchange(source, registers[source]);
      if (--uses[node] == 0 && node != 0)
        free.push_back(source);
    };
    for (const Level &level : code_.levels) {
      for (uint32_t i = level.firstOp; i < level.end; ++i) {
        Op &op = code_.ops[i];
        if (op.kind != OpKind::Store && op.kind != OpKind::And)
          define(op);
        forEachSource(op, use);
      }
      for (uint32_t i = level.firstAnd; i < level.end; ++i)
        define(code_.ops[i]);
    }
  }

  plan::Party party_;
  std::vector<plan::Origins> origins_;
  std::vector<uint32_t> levels_;
  std::vector<Op> unsorted_;
  std::vector<uint32_t> turns_; // For each op: twice its level, and 1 more for an And.
  ClassCode code_;
};

} // namespace

Code assemble(const plan::Plan &plan, plan::Party party) {
  Code code(plan.stages.size());
  for (size_t first = 0; first < code.size(); first += plan::wavefrontOf(plan, first).size()) {
    const std::span<const plan::Stage> wavefront = plan::wavefrontOf(plan, first);
    if (wavefront[0].computedBy)
      continue;
    const bool hasSerial =
        std::ranges::count(wavefront, plan::Pace::Serial, &plan::Stage::pace) > 0;
    const auto assembleTogether = [&](const std::vector<const plan::Stage *> &stages,
                                      bool overlaps) {
      const Timing timing(plan, stages, overlaps);
      for (const plan::Stage *stage : stages) {
        StageCode &own = code[stage - plan.stages.data()] = {{}, timing.interval(), hasSerial};
        for (const plan::SlotClass &slots : stage->classes)
          own.classes.push_back(ClassAssembler(plan, *stage, slots, timing, party).finish());
      }
    };
    std::vector<const plan::Stage *> ofASlice;
    for (const plan::Stage &stage : wavefront) {
      if (hasSerial || stage.pace == plan::Pace::Ahead)
        assembleTogether({&stage}, stage.pace == plan::Pace::Serial);
      else
        ofASlice.push_back(&stage);
    }
    assembleTogether(ofASlice, true);
  }
  return code;
}

} // namespace wavegate::share
