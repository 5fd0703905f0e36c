#pragma once

#include "runtime/ot/expander.h"

namespace wavegate::ot::cuda {

/// It takes all its GPU memory at once, 213 MiB, for sets up to b12. Fails with Fault::Machine if
/// no GPU is usable or has room. `aesTables` is 2, 4, or 0 for the most that fit.
[[nodiscard]] std::unique_ptr<Expander> makeExpander(const SilentKeys &keys,
                                                     unsigned aesTables = 0);

} // namespace wavegate::ot::cuda
