#pragma once

#include "runtime/plan/plan.h"

namespace wavegate::emit {

/// A plan under construction.
struct Draft : plan::Plan {
  /// If set, equal circuits from different source lines stay apart.
  bool tracesLines = false;
  /// For each circuit, the source line of each gate; or nothing, unless lines are traced.
  std::vector<std::vector<uint32_t>> gateLines;
};

} // namespace wavegate::emit
