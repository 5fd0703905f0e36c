#include "tools/wavegate/driver/simulation.h"

#include "runtime/clear/simulate.h"

namespace wavegate::driver {

uint64_t bytesAfter(const garble::GarbledJob &job, uint64_t andGates) {
  const garble::Totals &all = job.totals();
  return andGates == all.andGates
             ? all.tableBytes
             : static_cast<uint64_t>(1.0 * andGates / all.andGates * all.tableBytes);
}

Simulation simulate(Source &source, const plan::ByParty<InputReader> &readers,
                    std::span<const std::string> grids, const Observer &observer) {
  Sizes sizes = source.givenSizes();
  plan::ByParty<values::Document> inputs;
  for (const plan::Party party : plan::kParties) {
    inputs[party] = readers[party](source);
    source.addInputSizes(party, inputs[party], sizes);
  }
  const Job job(source, sizes);
  if (observer.warnings)
    observer.warnings(source.warnings());
  plan::ByParty<SecretBits> bits;
  for (const plan::Party party : plan::kParties)
    bits[party] = job.encodeInput(party, inputs[party]);

  Simulation simulation;
  if (!grids.empty())
    simulation.grids = source.tabulate(sizes, {grids, job.sizes(), bits.alice, bits.bob});

  if (observer.start)
    observer.start(job.schedule().totals().andGates);
  const uint64_t total = job.garbled().tableBytes();
  const auto progress = [&](uint64_t andGates) {
    const uint64_t done = bytesAfter(job.garbled(), andGates);
    if (observer.progress)
      observer.progress(done, total);
  };
  const clear::Outputs outputs = clear::simulate(job.schedule(), bits.alice, bits.bob, progress);

  const auto result = [&](plan::Party party, const SecretBits &output) {
    return PartyResult{job.formatOutput(party, output), "clear", formatCost(job)};
  };
  simulation.results = {result(plan::Party::Alice, outputs.alice),
                        result(plan::Party::Bob, outputs.bob)};
  return simulation;
}

} // namespace wavegate::driver
