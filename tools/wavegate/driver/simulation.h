#pragma once

#include "tools/wavegate/driver/party.h"

namespace wavegate::driver {

struct Simulation {
  Results results;
  std::vector<GridTable> grids;
};

/// Computes both results in the clear, and every value of the `grids`. Nothing is disclosed.
[[nodiscard]] Simulation simulate(Source &source, const ByParty<InputReader> &readers,
                                  std::span<const std::string> grids, const Observer &observer);

} // namespace wavegate::driver
