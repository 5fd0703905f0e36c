#pragma once

#include "tools/wavegate/options.h"

namespace wavegate::command {

/// What may follow the word `previous` and become `current`, for the scripts in tools/completion:
/// ":files", ":folders", or one candidate a line, with a tab before any description.
[[nodiscard]] std::string completions(const CLI::App &root, const std::string &subcommand,
                                      const std::string &previous, const std::string &current);

} // namespace wavegate::command
