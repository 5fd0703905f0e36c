// The border between what a party computes alone and what both compute.
#pragma once

#include "compiler/emit/hoist.h"
#include "runtime/plan/knowledge.h"

namespace wavegate::emit {

struct OwnCut {
  /// The stores that joint stages no longer write. What they still read of those enters the run.
  std::set<size_t> stores;
  /// For some classes, the nodes that enter in each slot, in rising order.
  std::map<const plan::SlotClass *, std::vector<uint32_t>> handovers;
};

/// The cut that takes the fewest bytes within the budget, from which it spends. Gates and stores
/// that need no input enter only if they are Alice's to compute.
[[nodiscard]] OwnCut chooseOwnCut(const grid::Unit &unit, const Draft &plan,
                                  std::span<const plan::KnownBy> owners, plan::Party party,
                                  LabelBudget &budget);

} // namespace wavegate::emit
