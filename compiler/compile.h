#pragma once

#include "compiler/frontend/frontend.h"
#include "runtime/plan/goal.h"
#include "runtime/plan/plan.h"

#include <map>

namespace wavegate::compiler {

/// Plain keeps each recurrence as it is written, and garbles every gate where it stands.
enum class Effort : uint8_t { Plain, Full };

/// Compiles a checked program to a verified plan, which depends on the arguments alone. Throws
/// SourceError if the program cannot be compiled; warnings stay in `diagnostics`. `unrolledLoops`
/// gets the loops of the program's own file that cannot stay rolled, by line, each with why.
[[nodiscard]] plan::Plan compile(const frontend::Program &program,
                                 frontend::Diagnostics &diagnostics, Effort effort = Effort::Full,
                                 plan::Goal goal = plan::Goal::Size,
                                 std::map<unsigned, std::string> *unrolledLoops = nullptr);

/// compile() for depth, given what it gives for size. No stage is deeper than in `small`.
[[nodiscard]] plan::Plan compileShallow(const plan::Plan &small, const frontend::Program &program,
                                        frontend::Diagnostics &diagnostics, Effort effort);

/// Where a program's AND gates come from.
struct Trace {
  /// It runs the gates of compile()'s plan, but shares no circuit or class between source lines.
  plan::Plan plan;
  /// For each circuit, its ANDs by line of the program's file, counted from 1. What an imported
  /// file does counts at the line that calls it.
  std::vector<std::map<uint32_t, uint32_t>> andsByLine;
  std::string text; ///< Of that file. A line feed ends each line, and it may not be valid UTF-8.
};

/// Fails as compile() does.
[[nodiscard]] Trace trace(const frontend::Program &program, frontend::Diagnostics &diagnostics,
                          Effort effort);

/// The optimised LLVM IR from which compile() builds its circuits. Fails as compile() does.
[[nodiscard]] std::string emitLlvm(const frontend::Program &program,
                                   frontend::Diagnostics &diagnostics, Effort effort);

/// The passes, in the order in which they run.
[[nodiscard]] std::vector<std::string_view> passNames();

/// The program as it stands after a pass, as text: the grid IR, its netlists or the plan. A pass
/// that `effort` or `goal` leaves out changes nothing. Fails as compile() does, and with
/// Fault::Usage if there is no such pass.
[[nodiscard]] std::string dumpAfter(std::string_view pass, const frontend::Program &program,
                                    frontend::Diagnostics &diagnostics, Effort effort,
                                    plan::Goal goal);

/// A circuit for the same function of the same inputs, with no more AND gates and often fewer.
[[nodiscard]] plan::Circuit shrink(const plan::Circuit &circuit);

} // namespace wavegate::compiler
