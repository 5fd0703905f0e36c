#include "tools/wavegate/driver/simulation.h"

#include "runtime/clear/simulate.h"

namespace wavegate::driver {

Simulation simulate(Source &source, const ByParty<InputReader> &readers,
                    std::span<const std::string> grids, const Observer &observer) {
  Sizes sizes = source.givenSizes();
  ByParty<values::Document> inputs;
  for (const plan::Party party : kParties) {
    inputs[party] = readers[party](source);
    source.addInputSizes(party, inputs[party], sizes);
  }
  const Job job(source, sizes);
  if (observer.warnings)
    observer.warnings(source.warnings());
  ByParty<SecretBits> bits;
  for (const plan::Party party : kParties)
    bits[party] = job.encodeInput(party, inputs[party]);

  Simulation simulation;
  if (!grids.empty())
    simulation.grids = source.tabulate(sizes, {grids, job.sizes(), bits.alice, bits.bob});

  if (observer.start)
    observer.start(job.schedule().totals().andGates);
  const uint64_t total = job.schedule().totals().tableBytes;
  const auto progress = [&](uint64_t done) {
    if (observer.progress)
      observer.progress(done, total);
  };
  const clear::Outputs outputs = clear::simulate(job.schedule(), bits.alice, bits.bob, progress);
  progress(total);

  const auto result = [&](plan::Party party, const SecretBits &output) {
    return PartyResult{job.formatOutput(party, output), "clear", formatCost(job)};
  };
  simulation.results = {result(plan::Party::Alice, outputs.alice),
                        result(plan::Party::Bob, outputs.bob)};
  return simulation;
}

} // namespace wavegate::driver
