// Inputs in CSV or TSV.
#pragma once

#include "runtime/values/source.h"
#include "runtime/values/walk.h"

namespace wavegate::values {

/// Whether the type is a list or a matrix of scalars, a flat struct, or a list of those.
[[nodiscard]] bool suitsTable(const plan::Type &type);

/// Matches a table to a field whose type suits one. Fails, with the line, if their shapes differ
/// or the table could be read in two ways.
void walkTable(const Source &source, const plan::Field &field, Visitor &visitor);

} // namespace wavegate::values
