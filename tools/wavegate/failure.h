// How the command ends when it does not succeed.
#pragma once

#include "runtime/support/error.h"

namespace wavegate::command {

/// An error as the user sees it.
struct Failure {
  Fault fault;
  std::string text; ///< Whole lines.
};

/// The exception that is being handled. A Failure may itself be thrown, and comes back as it is.
[[nodiscard]] Failure currentFailure();

/// Prints the failure, and returns the exit status.
[[nodiscard]] int report(const Failure &failure);

} // namespace wavegate::command
