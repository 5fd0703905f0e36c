#include "tools/wavegate/driver/simulation.h"
#include "runtime/clear/simulate.h"
#include "tools/wavegate/each/party.h"

namespace wavegate::each {

driver::PartyResult simulate(driver::Source &source, const Records &alice, const Records &bob,
                             Observer observer) {
  // Often enough to see, and seldom enough for a disk.
  constexpr double kDeliverySeconds = 0.2;
  std::ignore = protocol::countPairs(alice.count(), bob.count(), Fault::Input);
  const driver::Sizes &common = source.givenSizes();
  const Agenda agenda(source, {common,
                               {alice.table(source, common, Fault::Input),
                                bob.table(source, common, Fault::Input)}});
  for (const Agenda::Part *part : agenda.parts())
    for (const Records *records : {&alice, &bob})
      part->checkInputs(*records);
  observer.disclosure = nullptr;
  observer.announce(agenda);

  uint64_t bytesBefore = 0;
  const auto report = [&](uint64_t bytes) {
    if (observer.progress)
      observer.progress(bytesBefore + bytes, agenda.load().bytes);
  };
  std::vector<Result> results;
  Stopwatch sinceDelivery;
  for (Agenda::Part *part : agenda.parts()) {
    const protocol::Series series = part->series();
    for (size_t job = 0; job < part->size(); ++job) {
      const auto schedule = series.family.at(series.sizesOf(job));
      const clear::Outputs outputs = clear::simulate(
          schedule->schedule(), part->encodeInput(job, alice), part->encodeInput(job, bob),
          [&](uint64_t andGates) { report(driver::bytesAfter(*schedule, andGates)); });
      bytesBefore += schedule->totals().tableBytes;
      part->describe(job, alice, outputs.alice, results.emplace_back());
      part->describe(job, bob, outputs.bob, results.back());
      if (job + 1 == part->size() || sinceDelivery.seconds() > kDeliverySeconds) {
        observer.results(std::exchange(results, {}));
        sinceDelivery.lap();
      }
    }
  }
  report(0);
  return {"", "clear", agenda.formatCost()};
}

} // namespace wavegate::each
