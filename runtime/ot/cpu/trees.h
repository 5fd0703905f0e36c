// One tree of runtime/ot/expander.h. Both functions give 2^depth leaves, whose bit 0 is clear
// except in the receiver's hole.
#pragma once

#include "runtime/ot/cpu/kernels.h"
#include "runtime/ot/expander.h"

namespace wavegate::ot::cpu {

struct Tree {
  uint64_t number;
  uint32_t depth;
  const Block *base; ///< A COT for each level.
  Block *levels;     ///< The message, which the sender writes and the receiver reads.
  Block *leaves;
};

void growSendersTree(const Kernels &kernels, const SilentKeys &keys, const Tree &tree);

/// No branch or address depends on where the hole is.
void growReceiversTree(const Kernels &kernels, const SilentKeys &keys, const Tree &tree);

} // namespace wavegate::ot::cpu
