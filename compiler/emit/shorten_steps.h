#pragma once

#include "compiler/emit/draft.h"
#include "compiler/ir/unit.h"

namespace wavegate::emit {

/// Gives each step as few levels as its deepest class allows. The other classes of the step get
/// only the further gates that they need to keep up, and own work and what runs ahead get none.
void shortenSteps(const grid::Unit &unit, Draft &plan);

} // namespace wavegate::emit
