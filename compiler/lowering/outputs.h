#pragma once

#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {

/// Writes the entry function's result to the stores of the outputs. A large array that only copies
/// a wire is written by a grid, so that the plan of a batch does not grow with it.
void writeOutputs(Lowerer &entry, const Place &result, frontend::SourceRange where);

} // namespace wavegate::lowering
