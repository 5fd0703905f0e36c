#pragma once

#include "compiler/circuit/demand.h"

namespace wavegate::circuit {

/// One circuit of this many gates takes about 3 GB to compile.
constexpr uint32_t kMaxNodes = 1 << 25;

/// Fails if one circuit cannot have this many gates.
void requireFewGates(double gates);

/// Tells early that a function's gates will pass the limit, which building them would take half a
/// minute to show. The widths of its operations say how much of it is built, and the gates so far
/// what that costs.
class GateForecast {
public:
  GateForecast(const llvm::Function &function, const Demand &demand, grid::PublicValues &publics)
      : function_(function), demand_(demand), publics_(publics) {}

  /// Once `built` and all before it have given so many gates. Fails as requireFewGates() does.
  void check(const llvm::Instruction &built, uint32_t gates) {
    if (gates >= nextCheck_)
      project(built, gates);
  }

private:
  void project(const llvm::Instruction &built, uint32_t gates);

  const llvm::Function &function_;
  const Demand &demand_;
  grid::PublicValues &publics_;
  uint32_t nextCheck_ = 1 << 20;
};

} // namespace wavegate::circuit
