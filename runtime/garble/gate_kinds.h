#pragma once

#include "runtime/garble/class_code.h"
#include "runtime/garble/scheme.h"
#include "runtime/plan/knowledge.h"

namespace wavegate::garble {

/// Finds the half gates of a plan: the ANDs with an operand whose colour shows its value to a party
/// (see OpKind). For the garbler that is an XOR of its own bits and public ones, and for the
/// evaluator an XOR of its own alone.
class GateKinds {
public:
  /// `plan` has passed plan::verify(), and outlives this.
  GateKinds(const plan::Plan &plan, const Scheme &scheme)
      : plan_(plan), scheme_(scheme), storedBits_(plan.stores.size()) {
    // The colour of a bit that was handed over shows nothing.
    for (size_t first = 0; first < plan.stages.size() && !scheme.division.hasTurns();) {
      const std::span<const plan::Stage> wavefront = plan::wavefrontOf(plan, first);
      const bool isMap = !readsItself(wavefront);
      for (const plan::Stage &stage : wavefront)
        if (!stage.computedBy &&
            !scheme.division.sharedStages.contains(&stage - plan.stages.data()) &&
            (isMap || stage.pace == plan::Pace::Ahead))
          noteWrites(stage);
      first += wavefront.size();
    }
  }

  /// One for each gate of a class's circuit.
  [[nodiscard]] std::vector<GateOp> opsOf(const plan::SlotClass &slots) const {
    const std::vector<plan::Origins> nodes = nodesOf(slots);
    const std::vector<plan::Gate> &gates = plan_.circuits[slots.circuit].gates;
    std::vector<GateOp> ops;
    ops.reserve(gates.size());
    for (const plan::Gate &gate : gates) {
      const plan::Origins left = nodes[gate.left.node()];
      const plan::Origins right = nodes[gate.right.node()];
      if (gate.kind == plan::GateKind::Xor)
        ops.push_back({OpKind::Xor, false});
      else if (showsEvaluator(left) || showsEvaluator(right))
        ops.push_back({OpKind::EvaluatorHalf, !showsEvaluator(right)});
      else if (showsGarbler(left) || showsGarbler(right))
        ops.push_back({OpKind::GarblerHalf, !showsGarbler(right)});
      else
        ops.push_back({OpKind::And, false});
    }
    return ops;
  }

private:
  /// Under the cross-slice schedule, such a wavefront may store labels of any colour.
  static bool readsItself(std::span<const plan::Stage> wavefront) {
    const std::set<size_t> own = plan::storesWrittenBy(wavefront);
    for (const plan::Stage &stage : wavefront)
      for (const plan::SlotClass &slots : stage.classes)
        for (const plan::Access &read : slots.reads)
          if (own.contains(read.store))
            return true;
    return false;
  }

  [[nodiscard]] bool showsGarbler(plan::Origins wire) const {
    return !wire.andGates && wire.isKnownTo(scheme_.garbler) &&
           (scheme_.garbling == Garbling::WithInputs || !wire.secrets[scheme_.garbler]);
  }

  [[nodiscard]] bool showsEvaluator(plan::Origins wire) const {
    return !wire.andGates && !wire.publics && wire.isKnownTo(scheme_.evaluator()) &&
           wire.secrets[scheme_.evaluator()];
  }

  [[nodiscard]] std::vector<plan::Origins> nodesOf(const plan::SlotClass &slots) const {
    return plan::originsOf(plan_, slots, [&](const plan::Access &read, uint32_t bit) {
      return storedBits_[read.store].empty()
                 ? plan::Origins::ofSecret(plan_.stores[read.store].knownBy)
                 : storedBits_[read.store][bit];
    });
  }

  void noteWrites(const plan::Stage &stage) {
    for (const plan::SlotClass &slots : stage.classes) {
      const std::vector<plan::Origins> nodes = nodesOf(slots);
      auto output = plan_.circuits[slots.circuit].outputs.begin();
      for (const plan::Access &write : slots.writes) {
        std::vector<plan::Origins> &bits = storedBits_[write.store];
        bits.resize(plan_.stores[write.store].bits);
        for (const uint32_t bit : write.bits) {
          // NOT is an XOR with a public 1.
          bits[bit] =
              bits[bit] | nodes[output->node()] | plan::Origins{.publics = output->inverted()};
          ++output;
        }
      }
    }
  }

  const plan::Plan &plan_;
  Scheme scheme_;
  /// By store and bit, over all slots that write it. Empty for a store whose bits a party gives, or
  /// whose colours show nothing.
  std::vector<std::vector<plan::Origins>> storedBits_;
};

} // namespace wavegate::garble
