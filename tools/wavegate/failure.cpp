#include "tools/wavegate/failure.h"

#include "compiler/frontend/diagnostics.h"
#include "tools/wavegate/console.h"

#include <system_error>

namespace wavegate::command {
namespace {

Failure lineFor(Fault fault, std::string_view message) {
  return {fault, fmt::format("wavegate: error: {}\n", message)};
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

} // namespace wavegate::command
