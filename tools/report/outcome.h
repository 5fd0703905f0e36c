// What a session tells, as text and as JSON. docs/command-line.md has the keys.
#pragma once

#include "compiler/grid_values.h"
#include "runtime/session/request.h"

namespace wavegate::report {

/// The object of --json, on one line: "outputs" unless this was a batch, any "grids", and "stats".
[[nodiscard]] std::string formatJson(const session::Outcome &outcome,
                                     const session::Request &request, double seconds,
                                     std::span<const compiler::GridValues> grids = {});
/// A whole line on a party's time and bytes by phase; nothing for a simulation.
[[nodiscard]] std::string summarise(const session::Outcome &outcome,
                                    const session::Request &request);
/// Whole lines: the wire's name, and its values with the last index running across.
[[nodiscard]] std::string formatTable(const compiler::GridValues &grid);

/// One line, with no line feed, on what a run makes public and who learns which output.
[[nodiscard]] std::string describe(const session::Disclosure &disclosure);

/// One line, with no line feed, on the protocol that is about to run. It is empty if that is
/// garbling, and no probe led to it.
[[nodiscard]] std::string describe(const session::Totals &totals);

/// A list with an object for each error or warning, whose "text" has its notes and help too.
[[nodiscard]] std::string formatJson(std::span<const Diagnostic> diagnostics);

} // namespace wavegate::report
