#pragma once

#include "runtime/plan/circuit.h"

#include <optional>

namespace wavegate::circuit {

/// Cut rewriting for multiplicative complexity: wherever some gates serve only to compute one
/// function of up to four wires, and that function can be had for fewer ANDs, they are replaced.
/// The result has the same inputs and outputs, no dead or repeated gates, and no more ANDs.
/// `marked` lists gates; it becomes the list, in rising order, of those that have their values.
/// `lines` is empty or has the source line of each gate, and becomes that of the result.
/// `mostDepth` is at least the circuit's depth, and bounds that of the result.
[[nodiscard]] plan::Circuit rewrite(const plan::Circuit &circuit, std::vector<uint32_t> &marked,
                                    std::vector<uint32_t> &lines,
                                    std::optional<uint32_t> mostDepth = {});

} // namespace wavegate::circuit
