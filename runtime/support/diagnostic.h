#pragma once

#include "runtime/support/error.h"

#include <span>
#include <vector>

namespace wavegate {

/// One message of the compiler. Notes and help follow the error or warning that they belong to.
struct Diagnostic {
  enum class Severity { Error, Warning, Note, Help };

  Severity severity = Severity::Error;
  std::string message;
  std::string file; ///< Empty if the message has no place.
  unsigned line = 0;
  unsigned column = 0;
  std::string excerpt; ///< The source line and the marks under it, each with a line feed.
};

/// "error", "warning", "note" or "help".
[[nodiscard]] const char *keyOf(Diagnostic::Severity severity);
/// Whole lines, as compilers print them.
[[nodiscard]] std::string formatDiagnostics(std::span<const Diagnostic> diagnostics);

/// A program was refused. what() has the diagnostics as text, less the last line feed.
class SourceError : public Error {
public:
  explicit SourceError(std::vector<Diagnostic> diagnostics);
  [[nodiscard]] const std::vector<Diagnostic> &diagnostics() const { return diagnostics_; }

private:
  std::vector<Diagnostic> diagnostics_;
};

/// Any exception as an Error. One that is none is a fault of the machine, or a bug.
[[nodiscard]] Error asError(const std::exception_ptr &failure);

} // namespace wavegate
