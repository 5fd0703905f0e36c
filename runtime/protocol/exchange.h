#pragma once

#include "runtime/protocol/side.h"

namespace wavegate::protocol {

/// One party's side of a run of one schedule: a whole run, a preparation or a prepared run.
class Exchange : public Side {
public:
  Exchange(transport::Link &link, const Session &session, const schedule::Schedule &schedule,
           const RunOptions &options);

protected:
  /// Fails unless `input` suits the plan.
  void checkInput(const SecretBits &input) const;

  // Side's steps, for this schedule.
  void exchangeStarts(RunKind kind, const SessionId &preparation = {});
  void loadInputs(const EngineFactory &makeEngine,
                  const std::function<ByParty<Labels>()> &getLabels) {
    writeInputs(startEngineBeside(makeEngine, getLabels));
  }
  [[nodiscard]] Labels offerLabels() { return Side::offerLabels(inputs_.bob.size()); }
  void writeInputs(const ByParty<Labels> &labels) { writeLabels(inputs_, labels); }
  void runPipeline(Conduit &conduit);
  [[nodiscard]] ByParty<Labels> readOutputs() { return readLabels(outputs_); }

  const schedule::Schedule &schedule_;
  Addresses inputs_;
  Addresses outputs_;
};

} // namespace wavegate::protocol
