#pragma once

#include "compiler/frontend/ast.h"

namespace wavegate::lowering {

/// Counts the steps that a program unrolls to, without building anything. Returns the statement to
/// blame if they pass kMaxUnrolled, or else null. docs/limits.md gives the rules of the count.
[[nodiscard]] const frontend::Stmt *findTooLong(const frontend::Program &program);

} // namespace wavegate::lowering
