#pragma once

#include "runtime/device/cpu/instruction_set.h"
#include "runtime/ot/expander.h"

namespace wavegate::ot::cpu {

/// `set` must be usable here. For 0 threads it takes one for each core.
[[nodiscard]] std::unique_ptr<Expander>
makeExpander(const SilentKeys &keys, device::cpu::InstructionSet set, unsigned threads);

} // namespace wavegate::ot::cpu
