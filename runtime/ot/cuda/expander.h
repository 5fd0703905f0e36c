#pragma once

#include "runtime/ot/expander.h"

namespace wavegate::ot::cuda {

/// Fails with Fault::Machine if no GPU is usable. `aesTables` is 2, 4, or 0 for the most that fit.
[[nodiscard]] std::unique_ptr<Expander>
makeExpander(const SilentKeys &keys, std::span<const Block> base, unsigned aesTables = 0);

} // namespace wavegate::ot::cuda
