#include "runtime/protocol/exchange.h"

namespace wavegate::protocol {

Exchange::Exchange(transport::Link &link, const Session &session,
                   const schedule::Schedule &schedule, const RunOptions &options)
    : Side(link, session, options), schedule_(schedule),
      inputs_{schedule.entryAddresses(plan::Party::Alice),
              schedule.entryAddresses(plan::Party::Bob)},
      outputs_{schedule.outputAddresses(plan::Party::Alice),
               schedule.outputAddresses(plan::Party::Bob)} {}

void Exchange::checkInput(const SecretBits &input) const {
  const size_t expected = schedule_.inputAddresses(session_.party).size();
  if (input.size() != expected)
    fail(Fault::Input, "the input has {} bits, but the program takes {}", input.size(), expected);
}

void Exchange::exchangeStarts(RunKind kind, const SessionId &preparation) {
  Side::exchangeStarts({.kind = kind,
                        .tableBytes = schedule_.totals().tableBytes,
                        .tileSlices = schedule_.tiling().slices,
                        .inputBits = {inputs_.alice.size(), inputs_.bob.size()},
                        .outputBits = {outputs_.alice.size(), outputs_.bob.size()},
                        .preparation = preparation});
}

void Exchange::runPipeline(Conduit &conduit) {
  runBatches(*schedule_.batches(engine_->buffer(0).size(), session_.party),
             schedule_.totals().tableBytes, conduit, options_.progress);
}

} // namespace wavegate::protocol
