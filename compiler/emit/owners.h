#pragma once

#include "compiler/emit/draft.h"
#include "runtime/plan/knowledge.h"

namespace wavegate::emit {

/// Who could compute each store alone, through any number of stages. Where the code between grids
/// keeps the bits of several owners in one store, those of each get a store of their own.
[[nodiscard]] std::vector<plan::KnownBy> findOwners(Draft &plan);

} // namespace wavegate::emit
