#include "tools/wavegate/arguments.h"
#include "tools/wavegate/interruption.h"
#include "tools/wavegate/local_pair.h"
#include "tools/wavegate/results.h"

namespace wavegate::command {

void runLocal(const RunArguments &arguments) {
  const Stopwatch watch;
  const plan::ByParty<garble::DeviceOptions> backEnds = backEndOptions(arguments);
  const plan::ByParty<driver::Route> routes =
      driver::Route::local(driver::timeoutOf(arguments.timeout));
  const std::shared_ptr<driver::Source> source = loadSource(arguments);
  if (!arguments.prepare && !arguments.prepared)
    requireInputs(*source, arguments.inputs);

  const driver::Results results = playBoth([&](const Seat &seat) {
    const plan::Party role = seat.role;
    std::optional<DeferredStop> stop; // It acts once all that follows is destroyed.
    driver::Task task(role, source, taskOptions(arguments));
    driver::Party party(role, task, inputReader(role, arguments.inputs[role]), backEnds[role]);
    // The peer may be waiting for its input to be typed, and the parent sees if it dies.
    transport::Link link = routes[role].meet(stop.emplace(DeferredStop::Work::IsCancelled).token());
    seat.greet(party, link);
    return party.run(link, arguments.streams, consoleObserver(arguments, seat.shows()));
  });
  printResults(results, arguments.json, watch.seconds());
}

} // namespace wavegate::command
