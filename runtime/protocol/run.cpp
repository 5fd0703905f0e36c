#include "runtime/protocol/run.h"

#include "runtime/clear/simulate.h"
#include "runtime/crypto/random.h"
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
        const SecretBits bits = clear::entryBits(schedule_, session_.party, input);
        return isAlice_ ? sendInputs(bits) : receiveInputs(bits);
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

private:
  ByParty<Labels> sendInputs(const SecretBits &bits) {
    ByParty<Labels> labels{crypto::randomLabels(bits.size()), offerLabels()};
    clearColours(labels.alice);
    clearColours(labels.bob);
    link_.sendExactly(kInputLabels, as_bytes(std::span(labels.alice)));
    // What she sent are the labels of her bits, and these are the labels for 0.
    for (size_t i = 0; i < bits.size(); ++i)
      labels.alice[i] = delta_->encode(labels.alice[i], bits[i]);
    return labels;
  }

  ByParty<Labels> receiveInputs(const SecretBits &bits) {
    ByParty<Labels> active{Labels(inputs_.alice.size()), chooseLabels(bits)};
    for (size_t i = 0; i < bits.size(); ++i)
      active.bob[i] = active.bob[i].withColour(bits[i]);
    link_.receiveExactly(kInputLabels, as_writable_bytes(std::span(active.alice)));
    return active;
  }
};

} // namespace

RunResult runParty(transport::Link &link, const Session &session,
                   const schedule::Schedule &schedule, const SecretBits &input,
                   const EngineFactory &makeEngine, const RunOptions &options) {
  return givingUpOnFailure(
      link, [&] { return WholeRun(link, session, schedule, options).perform(input, makeEngine); });
}

} // namespace wavegate::protocol
