#pragma once

#include "tools/report/inspection.h"

namespace wavegate::page {

/// A job as one HTML page in UTF-8, with no script and no link to anything else. Its length does
/// not grow with the sizes. A program is compiled once more, to follow its lines to the gates.
[[nodiscard]] std::string render(const report::Inspected &job);

} // namespace wavegate::page
