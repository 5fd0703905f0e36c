#pragma once

#include "tools/wavegate/commands.h"
#include "tools/wavegate/driver/results.h"

namespace wavegate::command {

/// Prints the results that this process has, of one party or of both.
void printResults(const driver::Results &results, bool json, double seconds,
                  std::span<const driver::GridTable> grids = {});

} // namespace wavegate::command
