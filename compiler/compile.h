#pragma once

#include "compiler/frontend/frontend.h"
#include "runtime/plan/plan.h"

namespace wavegate::compiler {

/// -O0 keeps each recurrence as it is written, and garbles every gate where it stands.
enum class Effort : uint8_t { Plain, Full };

/// Compiles a checked program to a verified plan, which depends on the arguments alone. Throws
/// frontend::SourceError if the program cannot be compiled; warnings stay in `diagnostics`.
[[nodiscard]] plan::Plan compile(const frontend::Program &program,
                                 frontend::Diagnostics &diagnostics, Effort effort = Effort::Full);

/// The optimised LLVM IR from which compile() builds its circuits. Fails as compile() does.
[[nodiscard]] std::string emitLlvm(const frontend::Program &program,
                                   frontend::Diagnostics &diagnostics, Effort effort);

/// The same function of the same inputs, with no more AND gates and often fewer.
[[nodiscard]] plan::Circuit shrink(const plan::Circuit &circuit);

} // namespace wavegate::compiler
