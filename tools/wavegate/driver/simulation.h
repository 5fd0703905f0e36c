#pragma once

#include "tools/wavegate/driver/party.h"

namespace wavegate::driver {

struct Simulation {
  Results results;
  std::vector<GridTable> grids;
};

/// Computes both results in the clear, and every value of the `grids`. Nothing is disclosed.
[[nodiscard]] Simulation simulate(Source &source, const plan::ByParty<InputReader> &readers,
                                  std::span<const std::string> grids, const Observer &observer);

/// Roughly the table bytes that a run would have sent after this many AND gates.
[[nodiscard]] uint64_t bytesAfter(const garble::GarbledJob &job, uint64_t andGates);

} // namespace wavegate::driver
