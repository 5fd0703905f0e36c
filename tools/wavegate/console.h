#pragma once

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

[[nodiscard]] bool diagnosticsGoToTerminal() noexcept;

} // namespace wavegate::command
