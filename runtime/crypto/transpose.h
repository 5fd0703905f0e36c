#pragma once

#include "runtime/support/block.h"

#include <cstddef>

namespace wavegate::crypto {

/// Transposes 128×128 bits in constant time: bit k of to[n] becomes bit n of from[k·stride].
/// The two must not overlap.
void transposeBits(const Block *from, size_t stride, Block *to);

} // namespace wavegate::crypto
