// What the command shows: results, diagnostics and progress.
#pragma once

#include "runtime/support/diagnostic.h"
#include "runtime/support/own_output.h"
#include "runtime/support/stopwatch.h"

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
void printNotice(const std::string &line);
void printWarnings(std::span<const Diagnostic> warnings);

[[nodiscard]] bool diagnosticsGoToTerminal() noexcept;

/// To standard error, as whole lines.
void printFailure(const std::exception_ptr &failure);

/// Where a command's text goes: a file that the user named, or standard output for "-".
class OutputFile {
public:
  /// Fails, before the work is done, if the file must not be replaced.
  OutputFile(std::filesystem::path path, OutputKind kind);

  /// `text` must be sealed as this kind. A file is written whole or not at all.
  void write(std::string_view text) const;
  void sealAndWrite(std::string text) const { write(sealed(std::move(text), kind_)); }

private:
  std::filesystem::path path_;
  OutputKind kind_;
};

/// Shows progress on standard error: a bar on a terminal, and otherwise a line every few seconds.
/// It shows nothing in its first second, and if it shows anything it ends at 100%.
class ProgressBar {
public:
  enum class Tables { AreSent, AreOnlyCounted };
  /// It shows the rate of `work` in this unit.
  ProgressBar(Tables tables, uint64_t work, const char *unit = " AND/s")
      : tables_(tables), work_(work), unit_(unit) {}

  /// In bytes, if tables are sent. The last call has done == total.
  void update(uint64_t done, uint64_t total);

private:
  Tables tables_;
  uint64_t work_;
  const char *unit_;
  Stopwatch watch_;
  double nextShowing_ = 1;
  bool finished_ = false;
};

} // namespace wavegate::command
