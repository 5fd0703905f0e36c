#pragma once

#include "compiler/emit/draft.h"

namespace wavegate::emit {

/// A wavefront keeps only its latest slices. This finds what later ones read of it, and adds
/// classes that copy those positions, rows or planes to lasting stores as the wavefront passes.
void keepResults(Draft &plan);

/// Where a stage only copies whole stores, has the stages that write those write the copies too.
void removeCopies(Draft &plan);

void removeUnusedCircuits(Draft &plan);
/// Removes the stores that nothing reads or writes, other than the inputs and outputs.
void removeUnusedStores(Draft &plan);

} // namespace wavegate::emit
