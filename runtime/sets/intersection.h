// Private set intersection by Diffie-Hellman (Huberman, Franklin and Hogg 1999; for the size alone,
// De Cristofaro, Gasti and Tsudik 2012). docs/internals/protocol.md has the messages.
#pragma once

#include "runtime/curves/multiplier.h"
#include "runtime/protocol/protocol.h"
#include "runtime/sets/order.h"
#include "runtime/sets/terms.h"

namespace wavegate::sets {

/// Adds random items up to `size`. Each starts a new line, so no real item equals it.
void pad(values::ItemList &list, uint32_t size);

/// Fails with Fault::Machine unless this side has the memory for the deal.
void requireRoom(const Deal &deal);

/// What one side brings. All of it outlives the intersection.
struct Side {
  std::span<const std::string_view> items; ///< As many as the deal says, and all different.
  /// It must be fresh: the points of two runs under one scalar would show which items stayed.
  const curves::Scalar &scalar;
  curves::Multiplier &multiplier;
  ThreadPool &pool;
  /// Counts this side's multiplications.
  protocol::Progress progress = [](uint64_t, uint64_t) {};
};

struct Matches {
  uint64_t count = 0;
  SecretVector<uint32_t> indices; ///< Among this side's items, unless only the count is revealed.
};

/// Gives nothing to a side that does not learn the result. On any failure the peer is told that
/// this side gave up.
[[nodiscard]] std::optional<Matches> intersect(transport::Link &link, const Deal &deal,
                                               const Side &side);

} // namespace wavegate::sets
