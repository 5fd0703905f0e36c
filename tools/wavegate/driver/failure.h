#pragma once

#include "runtime/support/error.h"
#include <exception>

namespace wavegate::driver {

/// Any exception, as a user should hear of it.
struct Diagnosis {
  Fault fault;
  std::string message; ///< With no last line feed.
  /// The message is the compiler's diagnostics, which take no prefix.
  bool isFromCompiler = false;
};

[[nodiscard]] Diagnosis diagnose(const std::exception_ptr &failure);

} // namespace wavegate::driver
