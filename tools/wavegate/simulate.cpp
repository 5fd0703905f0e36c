#include "runtime/clear/simulate.h"
#include "tools/wavegate/arguments.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/progress.h"
#include "tools/wavegate/results.h"

namespace wavegate::command {

void simulate(const SimulateArguments &arguments) {
  const driver::Stopwatch watch;
  const auto source = loadSource(arguments.source);
  requireInputs(*source, arguments.inputs);
  driver::Sizes sizes = source->givenSizes();
  ByParty<values::Document> inputs;
  for (const plan::Party party : kParties) {
    inputs[party] = loadInput(arguments.inputs[party]);
    source->addInputSizes(party, inputs[party], sizes);
  }
  const driver::Job job(*source, sizes);
  printDiagnostic(source->warnings());
  ByParty<SecretBits> bits;
  for (const plan::Party party : kParties)
    bits[party] = job.encodeInput(party, inputs[party]);

  std::vector<driver::GridTable> grids;
  if (!arguments.grids.empty())
    grids = source->tabulate(sizes, {arguments.grids, job.sizes(), bits.alice, bits.bob});

  ProgressBar progress(ProgressBar::Tables::AreOnlyCounted, job.schedule().totals().andGates);
  const uint64_t total = job.schedule().totals().tableBytes;
  const clear::Outputs outputs = clear::simulate(
      job.schedule(), bits.alice, bits.bob, [&](uint64_t done) { progress.update(done, total); });
  progress.update(total, total);

  const auto result = [&](plan::Party party, const SecretBits &output) {
    return PartyResult{job.formatOutput(party, output), "clear", formatCost(job)};
  };
  printResults({result(plan::Party::Alice, outputs.alice), result(plan::Party::Bob, outputs.bob)},
               arguments.json, watch.seconds(), grids);
}

} // namespace wavegate::command
