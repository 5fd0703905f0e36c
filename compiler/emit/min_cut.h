#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace wavegate::emit {

/// An arc of a flow network, whose nodes are numbered from 0.
struct Arc {
  static constexpr uint32_t kSource = 0;
  static constexpr uint32_t kSink = 1;

  uint32_t from;
  uint32_t to;
  double capacity; ///< It may be infinite, unless the arc leaves the source.
};

/// For each node, whether it lies on the source's side of a minimum cut. Of all such cuts, this has
/// the fewest nodes there.
[[nodiscard]] std::vector<bool> findMinimumCut(uint32_t nodes, std::span<const Arc> arcs);

} // namespace wavegate::emit
