#include "tools/wavegate/observer.h"

#include "tools/wavegate/console.h"

namespace wavegate::command {

driver::Observer consoleObserver(ProgressBar::Tables tables, Shows shows) {
  driver::Observer observer;
  if (shows.warnings)
    observer.warnings = printDiagnostic;
  if (shows.disclosure)
    observer.disclosure = printDiagnostic;
  if (!shows.progress)
    return observer;
  const auto bar = std::make_shared<std::optional<ProgressBar>>();
  observer.start = [bar, tables](uint64_t andGates) { bar->emplace(tables, andGates); };
  observer.progress = [bar](uint64_t done, uint64_t total) { (*bar)->update(done, total); };
  return observer;
}

driver::Observer consoleObserver(const RunArguments &arguments, Shows shows) {
  return consoleObserver(arguments.prepared ? ProgressBar::Tables::AreOnlyCounted
                                            : ProgressBar::Tables::AreSent,
                         shows);
}

} // namespace wavegate::command
