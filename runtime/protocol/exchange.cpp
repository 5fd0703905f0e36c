#include "runtime/protocol/exchange.h"

namespace wavegate::protocol {

Exchange::Exchange(transport::Link &link, const Session &session, const garble::GarbledJob &job,
                   const RunOptions &options)
    : Side(link, session, options), job_(job),
      inputs_{job.schedule().entryAddresses(plan::Party::Alice),
              job.schedule().entryAddresses(plan::Party::Bob)},
      outputs_{job.schedule().outputAddresses(plan::Party::Alice),
               job.schedule().outputAddresses(plan::Party::Bob)} {}

void Exchange::checkInput(const SecretBits &input) const {
  const size_t expected = job_.schedule().inputAddresses(session_.party).size();
  if (input.size() != expected)
    fail(Fault::Input, "the input has {} bits, but the program takes {}", input.size(), expected);
}

void Exchange::exchangeStarts(RunKind kind, const SessionId &preparation) {
  Side::exchangeStarts({.kind = kind,
                        .tableBytes = job_.tableBytes(),
                        .tileSlices = job_.scheme().tiling.slices,
                        .inputBits = {inputs_.alice.size(), inputs_.bob.size()},
                        .outputBits = {outputs_.alice.size(), outputs_.bob.size()},
                        .preparation = preparation});
}

void Exchange::runPipeline(garble::TableChannel &conduit) {
  runBatches(*job_.chunks(engine_->buffer(0).size(), job_.scheme().roleOf(session_.party)),
             job_.tableBytes(), conduit, options_.progress);
}

} // namespace wavegate::protocol
