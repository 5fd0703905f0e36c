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

/// Turns a closed pipe or a file size limit into a failed write. Makes Ctrl-C, SIGTERM and SIGHUP
/// print one line, end every Child, and then end this process by the same signal.
void handleSignals();

} // namespace wavegate::command
