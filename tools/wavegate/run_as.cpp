#include "tools/wavegate/arguments.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/driver/ready_party.h"
#include "tools/wavegate/interruption.h"
#include "tools/wavegate/observer.h"
#include "tools/wavegate/results.h"

namespace wavegate::command {
namespace {

transport::Endpoint endpointOf(const RunArguments &arguments) {
  if (arguments.listen.has_value() == arguments.connect.has_value())
    fail(Fault::Usage, "--as needs exactly one of --listen HOST:PORT and --connect HOST:PORT");
  return transport::Endpoint::parse(arguments.listen ? *arguments.listen : *arguments.connect);
}

driver::Route routeOf(const RunArguments &arguments) {
  const transport::Endpoint endpoint = endpointOf(arguments);
  const auto peer = transport::Fingerprint::parse(arguments.peer);
  const std::chrono::milliseconds timeout = driver::timeoutOf(arguments.timeout);
  const auto notice = [](const std::string &line) {
    printDiagnostic(fmt::format("wavegate: {}\n", line));
  };
  driver::Route route({endpoint,
                       arguments.listen.has_value(),
                       {.identity = transport::Identity::load(arguments.key),
                        .peer = peer,
                        .timeout = timeout,
                        .notice = notice}});
  if (arguments.listen && endpoint.port == 0)
    printDiagnostic(fmt::format("listening on {}\n", route.endpoint().format()));
  return route;
}

} // namespace

void runAs(const RunArguments &arguments) {
  const driver::Stopwatch watch;
  const plan::Party role = driver::roleNamed(arguments.role);
  const driver::BackEndOptions backEnd = backEndOptions(arguments)[role];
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
