// From shares to labels (Demmler, Schneider and Zohner), with a random COT itself as the label.
#pragma once

#include "runtime/crypto/delta.h"

namespace wavegate::mix {

/// What the evaluator sends: its share under its COT's random choice.
[[nodiscard]] inline uint8_t flipOf(Block cot, uint8_t share) { return cot.colour() ^ share; }

[[nodiscard]] inline Block evaluatorsLabel(Block cot, uint8_t share) {
  return cot.withColour(share);
}

/// The label for 0.
[[nodiscard]] inline Block garblersLabel(const crypto::Delta &delta, Block cot, uint8_t share,
                                         uint8_t flip) {
  return delta.encode(cot, share ^ flip).withColour(share);
}

} // namespace wavegate::mix
