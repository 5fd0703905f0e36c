#pragma once

#include "runtime/ot/expander.h"

namespace wavegate::ot::cuda {

/// Fails with Fault::Machine if no GPU is usable.
[[nodiscard]] std::unique_ptr<Expander> makeExpander(const SilentKeys &keys,
                                                     std::span<const Block> base);

} // namespace wavegate::ot::cuda
