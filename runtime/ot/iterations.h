// The sizes of silent OT. An iteration of Ferret (ePrint 2020/924) turns a base of COTs into many
// more, its columns. It keeps the first as the base of the next iteration, and hands out the rest.
#pragma once

#include "runtime/ot/products.h"

namespace wavegate::ot {

/// Level l of tree number T has the tweak 16·T + l.
constexpr uint32_t kTweaksPerTree = 16;

/// An instance of LPN with regular noise. More trees or deeper ones are weaker, on the same secret.
struct ParameterSet {
  uint32_t trees;
  uint32_t secretBits; ///< The first 2^secretBits COTs of the base are the secret.
  uint32_t depth;      ///< Each tree then takes one for each of its levels.

  [[nodiscard]] constexpr uint32_t columns() const { return trees << depth; }
  [[nodiscard]] constexpr uint32_t firstBaseOf(uint32_t tree) const {
    return (1U << secretBits) + tree * depth;
  }
  [[nodiscard]] constexpr uint32_t baseSize() const {
    return (firstBaseOf(trees) + kCotsPerWord - 1) / kCotsPerWord * kCotsPerWord;
  }
  [[nodiscard]] constexpr uint32_t treesFor(uint32_t wantedColumns) const {
    return (wantedColumns + (1U << depth) - 1) >> depth;
  }
};

/// The sets of emp-ot at commit e284a34, on which no known attack takes under 2^141 bit operations.
/// They are part of the protocol: other sets need another protocol::kProtocolVersion.
constexpr ParameterSet kB9 = {2400, 16, 9};
constexpr ParameterSet kB12 = {4200, 19, 12};

/// Up to this many COTs, IKNP alone sends no more than the bootstrap and the trees would.
constexpr uint64_t kMostPlainCots = 88'704;

struct Iteration {
  ParameterSet set;
  uint32_t kept; ///< The base size of the next iteration's set, or 0 in the last.
};

/// Of a session with more than kMostPlainCots. It starts with b9, and goes on with b12.
[[nodiscard]] Iteration iterationOf(uint64_t totalCots, uint64_t index);

/// The levels of all the trees that such a session grows. The sender sends a block for each.
[[nodiscard]] uint64_t treeLevelsOf(uint64_t totalCots);

} // namespace wavegate::ot
