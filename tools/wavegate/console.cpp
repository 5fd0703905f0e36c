#include "tools/wavegate/console.h"

#include "runtime/support/files.h"
#include "tools/wavegate/interruption.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <optional>

namespace wavegate::command {
namespace {

const bool kOnTerminal = [] {
  const char *terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::strcmp(terminal, "dumb") != 0);
}();

} // namespace

void reserveStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0 &&
        open("/dev/null", stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY) != stream)
      fail(Fault::Machine, "a standard stream is closed, and /dev/null cannot stand in for it");
}

void printResult(std::string_view text) {
  struct stat before{};
  const bool isFile = fstat(STDOUT_FILENO, &before) == 0 && S_ISREG(before.st_mode);
  // A reader of a pipe may never come, so there a signal acts at once.
  std::optional<DeferredStop> stop;
  if (isFile)
    stop.emplace(DeferredStop::Work::Finishes);
  if (writeAll(STDOUT_FILENO, text))
    return;
  const int cause = errno;
  // Half a number would pass for a result.
  if (isFile && ftruncate(STDOUT_FILENO, before.st_size) == 0)
    lseek(STDOUT_FILENO, 0, SEEK_END);
  fail(Fault::Machine, "cannot write to standard output: {}", std::strerror(cause));
}

void printDiagnostic(std::string_view text) noexcept {
  if (kOnTerminal && !text.empty())
    writeAll(STDERR_FILENO, "\r\033[K");
  writeAll(STDERR_FILENO, text);
}

void printWarnings(std::span<const Diagnostic> warnings) {
  printDiagnostic(formatDiagnostics(warnings));
}

bool diagnosticsGoToTerminal() noexcept { return kOnTerminal; }

void printFailure(const std::exception_ptr &failure) try {
  std::rethrow_exception(failure);
} catch (const SourceError &error) {
  printDiagnostic(formatDiagnostics(error.diagnostics()));
} catch (...) {
  printDiagnostic(fmt::format("wavegate: error: {}\n", asError(failure).what()));
}

} // namespace wavegate::command
