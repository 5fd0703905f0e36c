// Passes that move gates out of their stage, in the order in which they run.
#pragma once

#include "compiler/emit/draft.h"
#include "compiler/ir/unit.h"
#include "runtime/plan/goal.h"

namespace wavegate::emit {

/// What these passes may still keep for the whole run, so that memory goes on following the
/// frontier.
class LabelBudget {
public:
  [[nodiscard]] bool spend(double labels) {
    if (labels > left_)
      return false;
    left_ -= labels;
    return true;
  }

private:
  double left_ = 1 << 24; // 256 MiB.
};

/// Moves the gates that need only some of a stage's indices, such as a letter's row of scores,
/// into stages that run once for each value of those.
void hoistInvariants(const grid::Unit &unit, Draft &plan, LabelBudget &budget);

/// Moves the work that one party can do alone into stages that it runs in the clear, up to where
/// the bits that enter and the gates that remain take the fewest bytes.
void separateOwnWork(const grid::Unit &unit, Draft &plan, LabelBudget &budget);

/// Moves the gates that need nothing of the slice before, such as a score added along a diagonal,
/// into stages that run beside that slice.
void hoistIntoPriorSlice(Draft &plan);

/// Moves the gates that depend on nothing of their wavefront, such as the comparison of two
/// letters, into stages that run ahead, many slices at once.
void hoistAcrossSlices(Draft &plan, plan::Goal goal);

} // namespace wavegate::emit
