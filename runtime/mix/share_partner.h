// The stages of a mixed run that are on shares, and the conversions (Demmler, Schneider and
// Zohner).
//
// They run on a thread of their own, as far ahead of the garbled stages as their inputs and a few
// megabytes of labels allow, so that the tables need not wait for their exchanges.
#pragma once

#include "runtime/garble/partner.h"
#include "runtime/mix/border.h"
#include "runtime/protocol/protocol.h"
#include "runtime/share/engine.h"

namespace wavegate::mix {

/// The label for 0 of a shared bit, from the garbler's COT and share, and the evaluator's flip.
[[nodiscard]] inline Block garblersLabel(const crypto::Delta &delta, Block cot, uint8_t share,
                                         uint8_t flip) {
  return delta.encode(cot, share ^ flip).withColour(share);
}
/// What the evaluator sends: its share under its COT's random choice.
[[nodiscard]] inline uint8_t flipOf(Block cot, uint8_t share) { return cot.colour() ^ share; }
[[nodiscard]] inline Block evaluatorsLabel(Block cot, uint8_t share) {
  return cot.withColour(share);
}

/// Each task may leave the ends of three words of products unused, and of one of conversions.
constexpr uint64_t kSpareCotsOfATask = 4 * ot::kCotsPerWord;

/// All that it is given outlives it. The supply is for one strand.
[[nodiscard]] std::unique_ptr<garble::Partner>
makeSharePartner(const protocol::Run &run, const Border &border, const share::Code &code,
                 const share::Supply::Options &supply);

} // namespace wavegate::mix
