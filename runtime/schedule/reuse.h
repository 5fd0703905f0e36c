// Stores share label memory where no wavefront needs both.
#pragma once

#include "runtime/schedule/layout.h"

namespace wavegate::schedule {

/// For each store, from when to when it is in use, given that for each wavefront. It is empty for a
/// store that takes no labels.
[[nodiscard]] std::vector<plan::Interval> livesOf(const Layout &layout,
                                                  std::span<const plan::Interval> times);
/// The same, for wavefronts that run in the plan's order.
[[nodiscard]] std::vector<plan::Interval> livesOf(const Layout &layout);

/// Gives a base, from `first` on, to each store whose life is not empty, and returns the end of
/// their labels. Fails if that passes the limit.
int64_t placeStores(const plan::Plan &plan, std::span<StoreLayout> stores,
                    std::span<const plan::Interval> lives, int64_t first = 0);

/// Sets StoreLayout::needsZeros, for a layout that has been surveyed.
void noteNeedForZeros(Layout &layout);

[[noreturn]] void refuseLabels(const plan::Store &store);

} // namespace wavegate::schedule
