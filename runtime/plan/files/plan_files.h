// Plans on disk. docs/internals/plan-format.md describes the files.
#pragma once

#include "runtime/plan/plan.h"

#include <filesystem>
#include <string>
#include <string_view>

namespace wavegate::plan {

/// Gives the JSON that a verified plan's file keeps under "figures".
using FigureSource = std::string (*)(const Plan &);

/// Verifies `plan` and writes it as a folder, whole or not at all. `version` is that of Wavegate.
/// Fails with Fault::Usage, changing nothing, if `folder` exists and holds anything but the files
/// of one plan.
void writePlan(const Plan &plan, const std::filesystem::path &folder, std::string_view version,
               FigureSource figures);

/// Whether `folder` holds nothing but the files that its own plan.json lists, as they were written.
[[nodiscard]] bool holdsOnlyAPlan(const std::filesystem::path &folder);

/// Whether `path` is meant as a plan: a folder, or a file that starts as a JSON object does.
[[nodiscard]] bool isPlan(const std::filesystem::path &path);

/// Reads and verifies the plan in a folder, given the folder or its plan.json. Fails, naming the
/// file and the place in it, if any part is missing, damaged or of a newer format. If `version` is
/// given, it receives that of the Wavegate that wrote the plan.
[[nodiscard]] Plan loadPlan(const std::filesystem::path &path, std::string *version = nullptr);

/// SHA-256, in hexadecimal, of all that a verified plan says. Saving and loading keep it.
[[nodiscard]] std::string digest(const Plan &plan);

} // namespace wavegate::plan
