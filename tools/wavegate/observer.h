#pragma once

#include "tools/wavegate/commands.h"
#include "tools/wavegate/driver/party.h"
#include "tools/wavegate/progress.h"

namespace wavegate::command {

/// What a party prints on standard error. Two parties on one terminal share these out.
struct Shows {
  bool warnings = true;
  bool disclosure = true;
  bool progress = true;
};

[[nodiscard]] driver::Observer consoleObserver(ProgressBar::Tables tables, Shows shows = {});
[[nodiscard]] driver::Observer consoleObserver(const RunArguments &arguments, Shows shows = {});

} // namespace wavegate::command
