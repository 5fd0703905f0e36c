#include "tools/wavegate/console.h"

#include "runtime/support/error.h"
#include "runtime/support/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace wavegate::command {
namespace {

const bool kOnTerminal = [] {
  const char *terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::strcmp(terminal, "dumb") != 0);
}();

} // namespace

void printResult(std::string_view text) {
  if (!writeAll(STDOUT_FILENO, text))
    fail(Fault::Machine, "cannot write to standard output: {}", std::strerror(errno));
}

void printDiagnostic(std::string_view text) noexcept {
  if (kOnTerminal && !text.empty())
    writeAll(STDERR_FILENO, "\r\033[K");
  writeAll(STDERR_FILENO, text);
}

bool diagnosticsGoToTerminal() noexcept { return kOnTerminal; }

} // namespace wavegate::command
