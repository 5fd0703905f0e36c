#pragma once

#include "runtime/garble/chunk.h"
#include "runtime/garble/scheme.h"
#include "runtime/plan/knowledge.h"

namespace wavegate::garble {

/// A gate as a back end runs it.
struct GateOp {
  OpKind kind;
  bool swapsOperands; ///< A half gate's known operand must be its right one.
};

/// Finds the half gates of a plan: the ANDs with an operand whose colour shows its value to a party
/// (see OpKind). For the garbler that is an XOR of its own bits and public ones, and for the
/// evaluator an XOR of its own alone.
class GateKinds {
public:
  /// `plan` has passed plan::verify(), and outlives this.
  GateKinds(const plan::Plan &plan, const Scheme &scheme);

  /// One for each gate of a class's circuit.
  [[nodiscard]] std::vector<GateOp> opsOf(const plan::SlotClass &slots) const;

private:
  [[nodiscard]] bool showsGarbler(plan::Origins wire) const;
  [[nodiscard]] bool showsEvaluator(plan::Origins wire) const;
  [[nodiscard]] std::vector<plan::Origins> nodesOf(const plan::SlotClass &slots) const;
  void noteWrites(const plan::Stage &stage);

  const plan::Plan &plan_;
  Scheme scheme_;
  /// By store and bit, over all slots that write it. Empty for a store whose bits a party gives, or
  /// whose colours show nothing.
  std::vector<std::vector<plan::Origins>> storedBits_;
};

} // namespace wavegate::garble
