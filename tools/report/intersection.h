// What an intersection tells, as text and as JSON. docs/intersect.md has the keys.
#pragma once

#include "runtime/session/intersection.h"

namespace wavegate::report {

/// The object of --json, on one line.
[[nodiscard]] std::string formatJson(const session::SetOutcome &outcome, double seconds);
/// Whole lines. One party's are its count, or each item or row. Two parties each get a line of
/// JSON.
[[nodiscard]] std::string formatText(const session::SetOutcome &outcome);
/// A whole line on a party's time and bytes by phase.
[[nodiscard]] std::string summarise(const session::SetOutcome &outcome);
/// One line, with no line feed, on what is public and who learns what.
[[nodiscard]] std::string describe(const sets::Deal &deal);

} // namespace wavegate::report
