#pragma once

#include "compiler/emit/draft.h"

namespace wavegate::emit {

/// Gives each step as few levels as its deepest class allows. The other classes of the step get
/// only the further gates that they need to keep up. Own work, what runs ahead and what only
/// follows a recurrence get none.
void shortenSteps(Draft &plan);

/// Whether a step waits for more levels of some stage than of the one so named in `other`.
[[nodiscard]] bool hasDeeperStage(const plan::Plan &plan, const plan::Plan &other);

} // namespace wavegate::emit
