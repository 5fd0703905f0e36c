#pragma once

#include "compiler/circuit/chains.h"

namespace wavegate::circuit {

/// The levels of a circuit that take a round on shares. `origins` is as for Chains.
[[nodiscard]] uint32_t depthOnShares(const plan::Circuit &circuit,
                                     std::span<const plan::Origins> origins);

/// Turns the chains of a circuit into trees, which follow when each bit arrives. A link that is
/// early enough as it stands keeps its one AND.
class Lookahead {
public:
  /// Both must outlive it. `origins` is as for Chains.
  Lookahead(const plan::Circuit &circuit, std::span<const plan::Origins> origins);

  [[nodiscard]] uint32_t leastDepth() const { return leastDepth_; }
  /// The circuit, rebuilt within `depth` levels if that is at least leastDepth(). A circuit that
  /// would pass the limit on gates stays as it is. `marked` is as for rewrite().
  [[nodiscard]] plan::Circuit within(uint32_t depth, std::vector<uint32_t> &marked) const;

private:
  class Rebuilder;

  struct Timing {
    uint32_t level = 0; ///< The least at which the node can be ready.
    // The others are for links.
    uint32_t previous = 0;
    uint32_t used = 0;   ///< How much of a tree of `level` levels its chain fills.
    uint32_t rank = 0;   ///< The level of the tree's node that joins it to the previous link.
    uint32_t higher = 0; ///< The nearest earlier link of a greater rank.
    uint32_t anchor = 0; ///< The first link of its chain at its level.
  };

  [[nodiscard]] uint32_t levelOf(Literal literal) const { return timings_[literal.node()].level; }
  [[nodiscard]] Timing place(uint32_t link, uint32_t previous) const;

  const plan::Circuit &circuit_;
  std::span<const plan::Origins> origins_;
  Chains chains_;
  std::vector<Timing> timings_;
  uint32_t leastDepth_ = 0;
};

} // namespace wavegate::circuit
