#pragma once

#include "runtime/clear/bit_memory.h"
#include "runtime/schedule/interface.h"
#include "runtime/support/packed_bits.h"

namespace wavegate::clear {

/// One of the walks of runtime/schedule/interface.h, for a given layout and party.
using WalkScalars = std::function<void(const schedule::VisitScalar &)>;

/// A party's bits lie value by value, and memory plane by plane. These two transpose up to 64
/// neighbouring values at once. No branch or address depends on a value.
void putScalars(const WalkScalars &walk, const PackedBits &from, BitMemory &to);
/// The scalars' places in `to` must exist, and be zero.
void takeScalars(const WalkScalars &walk, BitMemory &from, PackedBits &to);

} // namespace wavegate::clear
