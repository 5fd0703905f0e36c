#pragma once

#include "compiler/analysis/ranges.h"
#include "compiler/emit/draft.h"

namespace wavegate::emit {

/// Turns a unit's functions into gates, and adds whatever reaches an output to `plan`: the code
/// before each wavefront, the wavefront, and last the code after all of them. `searches` has it
/// look for smaller circuits of tables and small slots.
void addStages(const grid::Unit &unit, const grid::Ranges &entry, bool searches, Draft &plan);

} // namespace wavegate::emit
