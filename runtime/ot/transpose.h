#pragma once

#include "runtime/support/block.h"

#include <cstddef>

namespace wavegate::ot {

/// Transposes two squares of 128×128 bits that stand side by side, in constant time: bit k of
/// to[128·s + n] becomes bit n of from[k·stride + s]. It spoils `from`, which must not overlap
/// `to`.
void transposeTwoSquares(Block *from, size_t stride, Block *to);

} // namespace wavegate::ot
