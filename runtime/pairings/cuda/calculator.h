#pragma once

#include "runtime/pairings/calculator.h"

namespace wavegate::pairings::cuda {

/// Fails with Fault::Machine if no GPU is usable.
[[nodiscard]] std::unique_ptr<Calculator> makeCalculator(const Groups &groups);

} // namespace wavegate::pairings::cuda
