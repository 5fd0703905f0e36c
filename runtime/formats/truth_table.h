#pragma once

#include "runtime/plan/circuit.h"

#include <span>

namespace wavegate::formats {

constexpr size_t kMaxArity = 4;

/// Appends gates for the function whose value is bit x0 + 2·x1 + 4·x2 + 8·x3 of `table`. Up to
/// three operands take the fewest ANDs possible. A lone AND or XOR becomes exactly that gate.
[[nodiscard]] plan::Literal addTruthTable(plan::Circuit &circuit, uint32_t table,
                                          std::span<const plan::Literal> operands);

} // namespace wavegate::formats
