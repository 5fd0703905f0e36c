#pragma once

#include "runtime/support/option_names.h"

namespace wavegate::command {

/// An option as it is written on the command line, such as `--alice-record NAME`.
[[nodiscard]] std::string spellAsFlag(const OptionName &option);

} // namespace wavegate::command
