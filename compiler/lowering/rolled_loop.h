#pragma once

#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {

/// The most passes that are unrolled where their number varies, since each number makes a class.
constexpr int64_t kMaxVaryingPasses = 8;
/// The most passes that are unrolled where their number does not vary. Unrolling finds smaller
/// circuits, above all if the passes must wait for each other.
constexpr int64_t kMaxFixedPasses = 256;
constexpr int64_t kMaxFixedSerialPasses = 4096;

/// Makes a long loop in a slot one more dimension of its grid. If it only reduces, its terms run
/// side by side and a tree combines them; otherwise each pass reads the one before. Returns false,
/// with no variable changed, for a loop that is better unrolled or must be.
[[nodiscard]] bool roll(Lowerer &slot, const Loop &loop);

} // namespace wavegate::lowering
