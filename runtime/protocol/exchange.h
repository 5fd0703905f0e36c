#pragma once

#include "runtime/protocol/side.h"

namespace wavegate::protocol {

/// One party's side of a run of one schedule: a whole run, a preparation or a prepared run.
class Exchange : public Side {
public:
  Exchange(transport::Link &link, const Session &session, const garble::GarbledJob &job,
           const RunOptions &options);

protected:
  /// Fails unless `input` suits the plan.
  void checkInput(const SecretBits &input) const;

  // Side's steps, for this schedule.
  void exchangeStarts(RunKind kind, const SessionId &preparation = {});
  void loadInputs(const EngineFactory &makeEngine,
                  const std::function<plan::ByParty<Labels>()> &getLabels) {
    writeInputs(startEngineBeside(makeEngine, getLabels));
  }
  [[nodiscard]] Labels offerLabels() { return Side::offerLabels(inputs_.bob.size()); }
  void writeInputs(const plan::ByParty<Labels> &labels) { writeLabels(inputs_, labels); }
  void runPipeline(garble::TableChannel &conduit);
  [[nodiscard]] plan::ByParty<Labels> readOutputs() { return readLabels(outputs_); }

  const garble::GarbledJob &job_;
  Addresses inputs_;
  Addresses outputs_;
};

} // namespace wavegate::protocol
