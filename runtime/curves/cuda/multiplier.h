#pragma once

#include "runtime/curves/multiplier.h"

namespace wavegate::curves::cuda {

/// Makes the context and loads the kernel, and never fails.
void warmUp() noexcept;

[[nodiscard]] std::unique_ptr<Multiplier> makeMultiplier();

} // namespace wavegate::curves::cuda
