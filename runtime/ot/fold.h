// Sums of products in GF(2^128), modulo x^128 + x^7 + x^2 + x + 1. Bit n of a block stands for x^n.
#pragma once

#include "runtime/support/block.h"

#include <span>

namespace wavegate::ot {

/// The sum of weights[j]·row[j]. The weights are public; no branch or address depends on the row.
[[nodiscard]] Block fold(std::span<const Block> weights, std::span<const Block> row);
/// The same, without the processor's carry-less product.
[[nodiscard]] Block foldPortably(std::span<const Block> weights, std::span<const Block> row);

} // namespace wavegate::ot
