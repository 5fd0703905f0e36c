#pragma once

#include "runtime/garble/division.h"

namespace wavegate::garble {

enum class Role { Garbler, Evaluator };

/// When the tables are made. Before the inputs exist, the garbler can make no use of knowing its
/// own.
enum class Garbling { WithInputs, BeforeInputs };

/// How a plan is garbled. Both parties must have the same.
struct Scheme {
  plan::Party garbler = plan::Party::Alice;
  /// The borders of tiles get their labels beforehand, so that the garbler runs many tiles at once.
  /// The evaluator always follows the wavefront.
  schedule::Tiling tiling;
  Garbling garbling = Garbling::WithInputs;
  Division division; ///< One that divides anything allows no tiles.
  schedule::Entering entering = schedule::Entering::ReadInputs;

  [[nodiscard]] plan::Party evaluator() const { return plan::otherParty(garbler); }
  [[nodiscard]] Role roleOf(plan::Party party) const {
    return party == garbler ? Role::Garbler : Role::Evaluator;
  }
};

} // namespace wavegate::garble
