#include "tools/wavegate/arguments.h"
#include "tools/wavegate/driver/ready_party.h"
#include "tools/wavegate/interruption.h"
#include "tools/wavegate/observer.h"
#include "tools/wavegate/results.h"

namespace wavegate::command {

void runAs(const RunArguments &arguments) {
  const Stopwatch watch;
  const plan::Party role = driver::roleNamed(arguments.role);
  const garble::DeviceOptions backEnd = backEndOptions(arguments)[role];
  // Wrong usage comes before any connection.
  const driver::TaskOptions task = taskOptions(arguments);
  const driver::Route route = routeOf(arguments);

  std::optional<DeferredStop> stop; // It acts once all that follows is destroyed.
  driver::ReadyParty ready({role, [&] { return loadSource(arguments); }, task,
                            inputReader(role, arguments.input), backEnd},
                           route);
  transport::Link link = route.meet(stop.emplace(DeferredStop::Work::IsCancelled).token());
  ready.party().greet(link);
  driver::Results results;
  results[role] = ready.party().run(link, arguments.streams, consoleObserver(arguments));
  printResults(results, arguments.json, watch.seconds());
}

} // namespace wavegate::command
