#include "runtime/support/diagnostic.h"

#include <array>
#include <system_error>

namespace wavegate {
namespace {

std::string withoutLastLineFeed(const std::string &text) { return text.substr(0, text.size() - 1); }

} // namespace

const char *keyOf(Diagnostic::Severity severity) {
  return std::array{"error", "warning", "note", "help"}[static_cast<size_t>(severity)];
}

std::string formatDiagnostics(std::span<const Diagnostic> diagnostics) {
  std::string text;
  for (const Diagnostic &each : diagnostics) {
    if (!each.file.empty())
      text += fmt::format("{}:{}:{}: ", each.file, each.line, each.column);
    text += fmt::format("{}: {}\n{}", keyOf(each.severity), each.message, each.excerpt);
  }
  return text;
}

SourceError::SourceError(std::vector<Diagnostic> diagnostics)
    : Error(Fault::Input, withoutLastLineFeed(formatDiagnostics(diagnostics))),
      diagnostics_(std::move(diagnostics)) {}

Error asError(const std::exception_ptr &failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error &error) {
    return error;
  } catch (const std::bad_alloc &) {
    return {Fault::Machine, "out of memory"};
  } catch (const std::system_error &error) {
    return {Fault::Machine, error.what()};
  } catch (const std::exception &error) {
    return {Fault::Machine, fmt::format("internal error, a bug in Wavegate: {}", error.what())};
  } catch (...) {
    return {Fault::Machine, "internal error, a bug in Wavegate"};
  }
}

} // namespace wavegate
