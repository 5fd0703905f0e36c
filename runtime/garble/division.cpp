#include "runtime/garble/division.h"

#include <algorithm>

namespace wavegate::garble {

using plan::Party;

StretchWalker::StretchWalker(const schedule::Schedule &schedule, const Division &division,
                             Party garbler)
    : layout_(schedule.layout()), division_(division), runs_(layout_),
      isCut_(division.cuts(schedule)), garbler_(garbler), lastGarbler_(garbler) {
  if (!isCut_)
    return;
  uint64_t gates = schedule.totals().andGates;
  for (const size_t stage : division.sharedStages)
    gates -= schedule.stageTotals()[stage].andGates;
  const uint64_t wanted = division.gatesOf(Party::Alice) + division.gatesOf(Party::Bob);
  // Each turn waits for the link, so a peer must not cut a large job into turns of a few gates.
  constexpr uint64_t kMostShortPeriods = 1 << 12;
  constexpr uint64_t kGatesOfALongPeriod = 1 << 18;
  const uint64_t periods = std::clamp<uint64_t>(
      (gates + wanted / 2) / wanted, 1, std::max(kMostShortPeriods, gates / kGatesOfALongPeriod));
  period_ = gates / periods + 1;
  alicesPart_ = __extension__(unsigned __int128) period_ * division.gatesOf(Party::Alice) / wanted;
  lastGarbler_ = alicesPart_ > 0 ? Party::Alice : Party::Bob;
}

bool StretchWalker::next() {
  if (rest_.lanes == 0) {
    if (!runs_.next())
      return false;
    rest_ = runs_.run();
  }
  run_ = rest_;
  if (!isCut_) {
    rest_.lanes = 0;
    return true;
  }

  std::optional<Party> garbler;
  if (!division_.sharedStages.contains(run_.stage - layout_.stages.data())) {
    // A slot belongs to the turn in which its first gate lies, and one with none starts no turn.
    const uint64_t each = run_.slots->andGates;
    if (const uint64_t place = gatesBefore_ % period_; each > 0 && division_.hasTurns()) {
      lastGarbler_ = place < alicesPart_ ? Party::Alice : Party::Bob;
      const uint64_t left = (place < alicesPart_ ? alicesPart_ : period_) - place;
      run_ = run_.firstLanes((left + each - 1) / each);
    }
    gatesBefore_ += run_.lanes * each;
    garbler = lastGarbler_;
  }
  stretch_ += stretch_ == 0 || garbler != garbler_;
  garbler_ = garbler;
  rest_.dropLanes(run_.lanes);
  return true;
}

} // namespace wavegate::garble
