#include "runtime/protocol/run.h"

#include "runtime/clear/simulate.h"
#include "runtime/protocol/exchange.h"

namespace wavegate::protocol {
namespace {

class WholeRun : Exchange {
public:
  using Exchange::Exchange;

  RunResult perform(const SecretBits &input, const EngineFactory &makeEngine) {
    during(stats_.setup, [&] {
      checkInput(input);
      exchangeStarts(RunKind::Whole);
      loadInputs(makeEngine, [&] {
        return exchangeInputs(clear::entryBits(job_.schedule(), session_.party, input), inputs_);
      });
    });
    during(stats_.tables, [&] {
      LinkConduit conduit(*stream_);
      runPipeline(conduit);
    });
    SecretBits output;
    during(stats_.outputs,
           [&] { output = isAlice_ ? finishAsAlice(readOutputs()) : finishAsBob(readOutputs()); });
    return {std::move(output), stats_};
  }
};

} // namespace

RunResult runParty(transport::Link &link, const Session &session, const garble::GarbledJob &job,
                   const SecretBits &input, const EngineFactory &makeEngine,
                   const RunOptions &options) {
  return givingUpOnFailure(
      link, [&] { return WholeRun(link, session, job, options).perform(input, makeEngine); });
}

} // namespace wavegate::protocol
