#pragma once

#include "runtime/plan/plan.h"
#include "runtime/schedule/batch.h"

namespace wavegate::schedule {

/// A gate as a back end runs it.
struct GateOp {
  OpKind kind;
  bool swapsOperands; ///< A half gate's known operand must be its right one.
};

/// Finds the half gates of a plan: the ANDs with an operand whose colour shows its value to a party
/// (see OpKind). That is a bit that the party gives, a public bit, or an XOR of such.
class GateKinds {
public:
  /// `plan` has passed plan::verify(), and outlives this.
  GateKinds(const plan::Plan &plan, Garbling garbling);

  /// One for each gate of a class's circuit.
  [[nodiscard]] std::vector<GateOp> opsOf(const plan::SlotClass &slots) const;

private:
  /// To whom a wire's colour shows its value. Alice has a public one even before the inputs exist.
  enum class Shown : uint8_t { Zero, Public, Alice, Bob, Nobody };

  /// Of the XOR of two wires, or of a wire that is sometimes one and sometimes the other.
  [[nodiscard]] static Shown mix(Shown a, Shown b);
  [[nodiscard]] std::vector<Shown> nodesOf(const plan::SlotClass &slots) const;
  void noteWrites(const plan::Stage &stage);

  const plan::Plan &plan_;
  std::vector<Shown> stores_;
  std::vector<std::vector<Shown>> storedBits_; ///< Where they are not all as in stores_.
};

} // namespace wavegate::schedule
