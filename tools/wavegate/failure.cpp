#include "tools/wavegate/failure.h"

#include "tools/wavegate/console.h"
#include "tools/wavegate/driver/failure.h"

namespace wavegate::command {

Failure currentFailure() {
  try {
    throw;
  } catch (const Failure &failure) {
    return failure;
  } catch (...) {
    const driver::Diagnosis found = driver::diagnose(std::current_exception());
    return {found.fault,
            fmt::format("{}{}\n", found.isFromCompiler ? "" : "wavegate: error: ", found.message)};
  }
}

int report(const Failure &failure) {
  printDiagnostic(failure.text);
  return static_cast<int>(failure.fault);
}

} // namespace wavegate::command
