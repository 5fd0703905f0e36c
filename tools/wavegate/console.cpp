#include "tools/wavegate/console.h"

#include "runtime/support/files.h"
#include "runtime/support/units.h"
#include "tools/wavegate/interruption.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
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

constexpr double kRedrawSeconds = 0.1;
constexpr double kLineSeconds = 3;
constexpr int kBarWidth = 24;

std::string describeTime(uint64_t done, uint64_t total, double seconds) {
  if (done == total)
    return "took " + formatDuration(seconds);
  if (done == 0)
    return "starting";
  return formatDuration(std::max(1.0, seconds * (total - done) / done)) + " left";
}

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

void printNotice(const std::string &line) { printDiagnostic("wavegate: " + line + '\n'); }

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

OutputFile::OutputFile(std::filesystem::path path, OutputKind kind)
    : path_(std::move(path)), kind_(std::move(kind)) {
  if (path_ != "-")
    requireReplaceable(path_, kind_);
}

void OutputFile::write(std::string_view text) const {
  if (path_ == "-")
    return printResult(text);
  requireReplaceable(path_, kind_);
  // The wait for the reader of a pipe must stay open to Ctrl-C.
  std::optional<DeferredStop> stop;
  if (std::error_code absent; !is_other(path_, absent))
    stop.emplace(DeferredStop::Work::Finishes);
  writeFile(path_, text);
}

void ProgressBar::update(uint64_t done, uint64_t total) {
  const double seconds = watch_.seconds();
  if (finished_ || seconds < (done == total ? 1 : nextShowing_))
    return;
  finished_ = done == total;
  nextShowing_ = seconds + (kOnTerminal ? kRedrawSeconds : kLineSeconds);

  const int percent = finished_ ? 100 : std::min<int>(99, 100.0 * done / total);
  const double rate = done / seconds;
  std::string line = fmt::format("{:3}%  {}, ", percent,
                                 formatQuantity(total == 0 ? 0 : rate * work_ / total, unit_));
  if (tables_ == Tables::AreSent)
    line += formatQuantity(rate, "B/s") + ", ";
  line += describeTime(done, total, seconds);
  if (kOnTerminal)
    line = fmt::format("[{:{}}] {}", std::string(percent * kBarWidth / 100, '='), kBarWidth, line);
  printDiagnostic(kOnTerminal && !finished_ ? line : line + "\n");
}

} // namespace wavegate::command
