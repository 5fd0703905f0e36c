#pragma once

#include "runtime/formats/netlist.h"
#include "runtime/plan/plan.h"

namespace wavegate::plan {

/// About 60 bytes of SHDL each.
constexpr uint64_t kDefaultFlattenLimit = 20'000'000;

/// The whole run as one circuit, with constants folded and unused gates dropped. Its ports are the
/// scalars of the inputs and outputs, in declared order. Fails, stating the limit, once there are
/// more than `gateLimit` inputs, gates and outputs. The gates keep the order in which Alice garbles
/// them, on which the digests of programs that import SHDL depend.
[[nodiscard]] formats::Netlist flatten(const Plan &plan, const std::vector<int64_t> &sizes,
                                       uint64_t gateLimit = kDefaultFlattenLimit);

} // namespace wavegate::plan
