#pragma once

#include "runtime/support/diagnostic.h"

#include <string_view>

namespace wavegate::command {

/// Comes first. A socket or a file would otherwise take the number of a closed standard stream, and
/// get what is printed. Input and output that were closed still fail.
void reserveStandardStreams();

/// To standard output, at once. Fails with Fault::Machine if the pipe is closed or the disk full,
/// and then takes back what it has added to a file.
void printResult(std::string_view text);

/// To standard error, in place of a progress bar if one is showing. Safe in a signal handler.
void printDiagnostic(std::string_view text) noexcept;
void printWarnings(std::span<const Diagnostic> warnings);

[[nodiscard]] bool diagnosticsGoToTerminal() noexcept;

/// To standard error, as whole lines.
void printFailure(const std::exception_ptr &failure);

} // namespace wavegate::command
