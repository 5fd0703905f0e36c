#include "tools/wavegate/failure.h"

#include "compiler/frontend/diagnostics.h"
#include "tools/wavegate/child.h"
#include "tools/wavegate/console.h"

#include <csignal>
#include <system_error>

namespace wavegate::command {
namespace {

Failure lineFor(Fault fault, std::string_view message) {
  return {fault, fmt::format("wavegate: error: {}\n", message)};
}

void stopOnSignal(int number) {
  Child::endAll();
  printDiagnostic("wavegate: interrupted\n");
  std::signal(number, SIG_DFL);
  std::raise(number);
}

} // namespace

Failure currentFailure() {
  try {
    throw;
  } catch (const Failure &failure) {
    return failure;
  } catch (const frontend::SourceError &error) {
    return {error.fault(), fmt::format("{}\n", error.what())};
  } catch (const Error &error) {
    return lineFor(error.fault(), error.what());
  } catch (const std::bad_alloc &) {
    return lineFor(Fault::Machine, "out of memory");
  } catch (const std::system_error &error) {
    return lineFor(Fault::Machine, error.what());
  } catch (const std::exception &error) {
    return lineFor(Fault::Machine,
                   fmt::format("internal error, a bug in Wavegate: {}", error.what()));
  } catch (...) {
    return lineFor(Fault::Machine, "internal error, a bug in Wavegate");
  }
}

int report(const Failure &failure) {
  printDiagnostic(failure.text);
  return static_cast<int>(failure.fault);
}

void handleSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // If it were inherited as ignored, a Child's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  for (const int number : kStopSignals)
    if (std::signal(number, SIG_IGN) != SIG_IGN) // As under nohup.
      std::signal(number, stopOnSignal);
}

} // namespace wavegate::command
