#include "tools/wavegate/arguments.h"
#include "tools/wavegate/driver/simulation.h"
#include "tools/wavegate/observer.h"
#include "tools/wavegate/results.h"

namespace wavegate::command {

void simulate(const SimulateArguments &arguments) {
  const Stopwatch watch;
  const auto source = loadSource(arguments.source);
  requireInputs(*source, arguments.inputs);
  const driver::Simulation simulation =
      driver::simulate(*source,
                       {inputReader(plan::Party::Alice, arguments.inputs.alice),
                        inputReader(plan::Party::Bob, arguments.inputs.bob)},
                       arguments.grids, consoleObserver(ProgressBar::Tables::AreOnlyCounted));
  printResults(simulation.results, arguments.json, watch.seconds(), simulation.grids);
}

} // namespace wavegate::command
