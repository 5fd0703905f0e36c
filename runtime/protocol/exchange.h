// The steps that a whole run, a preparation and a prepared run have in common.
#pragma once

#include "runtime/crypto/delta.h"
#include "runtime/prepared/preparation.h"
#include "runtime/protocol/messages.h"
#include "runtime/protocol/pipeline.h"

namespace wavegate::protocol {

using Labels = SecretVector<Block>;

template <typename T>
struct ByParty {
  T alice;
  T bob;
};

template <typename Action>
auto givingUpOnFailure(transport::Link &link, const Action &action) {
  const StackWiper wiper;
  try {
    return action();
  } catch (const prepared::Unusable &) {
    link.giveUp(transport::Reason::BadPreparation);
    throw;
  } catch (...) {
    link.giveUp(transport::reasonFor(std::current_exception()));
    throw;
  }
}

/// Gives every label colour 0, as schedule::OpKind asks of the side that does not know its bit.
void clearColours(Labels &labels);

/// One party's side of one run of any kind.
class Exchange {
public:
  Exchange(transport::Link &link, const Session &session, const schedule::Schedule &schedule,
           const RunOptions &options);

protected:
  /// Adds the time and the traffic of `action` to a phase.
  void during(Phase &phase, const std::function<void()> &action);

  /// Fails unless `input` suits the plan.
  void checkInput(const SecretBits &input) const;
  /// Settles what kind of run this is, and its salt. Unless it is online, this also draws Alice's
  /// keys and starts opening the data connections.
  void exchangeStarts(RunKind kind, const SessionId &preparation = {});
  void startEngine(const EngineFactory &makeEngine);
  /// Makes the engine, and gives it the labels that `getLabels` gets meanwhile on another thread.
  void loadInputs(const EngineFactory &makeEngine,
                  const std::function<ByParty<Labels>()> &getLabels);
  /// Oblivious transfer of Bob's bits: Alice gets the labels for 0, and Bob those that he chooses.
  [[nodiscard]] Labels offerLabels();
  [[nodiscard]] Labels chooseLabels(const SecretBits &choices);
  void writeInputs(const ByParty<Labels> &labels);
  void runPipeline(Conduit &conduit);
  [[nodiscard]] ByParty<Labels> readOutputs();

  /// These two also compare time sheets, and return this side's output.
  [[nodiscard]] SecretBits finishAsAlice(const ByParty<Labels> &zero);
  [[nodiscard]] SecretBits finishAsBob(const ByParty<Labels> &active);
  /// Each side calls the first when its tables are done, and the second later.
  void sendSheet();
  void receiveSheet();

  transport::Link &link_;
  const Session &session_;
  const bool isAlice_;
  const schedule::Schedule &schedule_;
  const RunOptions &options_;
  ByParty<std::vector<uint32_t>> inputs_;
  ByParty<std::vector<uint32_t>> outputs_;
  RunStats stats_;
  SessionId runId_{}; ///< Covers the session and both sides' starts.
  engine::Keys keys_{};
  Labels labelKey_;
  // Each of these uses the one before it, and so must be destroyed first.
  std::optional<crypto::Delta> delta_;
  std::unique_ptr<engine::Engine> engine_;
  std::optional<transport::Stream> stream_;

private:
  [[nodiscard]] TimeSheet ownSheet() const;
  void requireSameRun(const Start &own, const Start &peer);
};

} // namespace wavegate::protocol
