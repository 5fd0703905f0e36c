// The subcommand `intersect`.
#include "runtime/support/stopwatch.h"
#include "tools/report/intersection.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/interruption.h"

namespace wavegate::command {

void intersect(const RunArguments &arguments) {
  const Stopwatch watch;
  if (arguments.local == arguments.role.has_value())
    fail(Fault::Usage, "intersect needs exactly one of --local and --as alice|bob");
  const session::SetRequest request = arguments.setRequest();
  std::optional<DeferredStop> stop; // It acts once the session has wiped its secrets.
  std::optional<ProgressBar> bar;
  const session::SetObserver observer{
      [&] { return stop.emplace(DeferredStop::Work::IsCancelled).token(); },
      [&](const sets::Deal &deal) {
        printDiagnostic(report::describe(deal) + '\n');
        bar.emplace(ProgressBar::Tables::AreOnlyCounted, deal.multiplicationsOf(deal.party),
                    " points/s");
      },
      [&](uint64_t done, uint64_t total) { bar->update(done, total); }, printNotice};
  const session::SetOutcome outcome =
      arguments.local
          ? session::intersectLocal(request, observer, arguments.timeout)
          : session::intersectAs(arguments.party(), request, openRoute(arguments), observer);
  stop.reset();
  if (arguments.json)
    return printResult(report::formatJson(outcome, watch.seconds()) + '\n');
  printResult(report::formatText(outcome));
  printDiagnostic(report::summarise(outcome));
}

} // namespace wavegate::command
