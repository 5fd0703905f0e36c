#pragma once

#include "tools/wavegate/driver/job.h"

namespace wavegate::page {

/// A job as one HTML page in UTF-8, with no script and no link to anything else. Its length does
/// not grow with the sizes. `job` must have been made from `source` and `sizes`; a program is
/// compiled once more, to follow its lines to the gates.
[[nodiscard]] std::string render(driver::Source &source, const driver::Sizes &sizes,
                                 const driver::Job &job);

} // namespace wavegate::page
