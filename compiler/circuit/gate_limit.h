#pragma once

#include "compiler/circuit/demand.h"

namespace wavegate::circuit {

/// One circuit of this many gates takes about 3 GB to compile.
constexpr uint32_t kMaxNodes = 1 << 25;

[[noreturn]] void refuseGates();

/// Fails if the widths of a function's operations show that its gates will pass the limit.
/// Building them would take half a minute to show that.
void requireFewGates(const llvm::Function &function, const Demand &demand,
                     grid::PublicValues &publics);

} // namespace wavegate::circuit
