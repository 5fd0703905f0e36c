// What `inspect` says of a job: who learns what, how the work is laid out, and what it costs.
#pragma once

#include "tools/wavegate/driver/job.h"

namespace wavegate::driver {

/// Whole lines.
[[nodiscard]] std::string describeAsText(const Job &job);
/// One object, and a line feed.
[[nodiscard]] std::string describeAsJson(const Job &job);

/// Who learns which output, as a clause.
[[nodiscard]] std::string describeLearners(const plan::Plan &plan);
/// One line on what a run makes public, and who learns which output.
[[nodiscard]] std::string describeDisclosure(const Job &job);

} // namespace wavegate::driver
