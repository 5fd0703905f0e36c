// The steps that runs of every kind have in common.
#pragma once

#include "runtime/garble/pipeline.h"
#include "runtime/ot/cot.h"
#include "runtime/prepared/preparation.h"
#include "runtime/protocol/conduit.h"
#include "runtime/protocol/run.h"
#include "runtime/protocol/transfer_channel.h"

namespace wavegate::protocol {

using Labels = SecretVector<Block>;

using Addresses = plan::ByParty<std::vector<uint32_t>>;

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

/// Gives every label colour 0, as garble::OpKind asks of the side that does not know its bit.
void clearColours(Labels &labels);

/// One party's keys, engine and table stream, for one run.
class Side {
public:
  Side(transport::Link &link, const Session &session, const RunOptions &options);

protected:
  /// Adds the time and the traffic of `action` to a phase.
  void during(Phase &phase, const std::function<void()> &action);

  /// Settles what kind of run this is, and its salt; `own` says all from its kind on. Unless the
  /// run is online, this also draws Alice's keys and starts opening the data connections.
  void exchangeStarts(Start own);
  void startEngine(const EngineFactory &makeEngine);
  /// Makes the engine, and returns the labels that `getLabels` gets meanwhile on another thread.
  [[nodiscard]] plan::ByParty<Labels>
  startEngineBeside(const EngineFactory &makeEngine,
                    const std::function<plan::ByParty<Labels>()> &getLabels);

  /// Oblivious transfer of Bob's bits: Alice gets the labels for 0, and Bob those that he chooses.
  [[nodiscard]] Labels offerLabels(size_t count);
  [[nodiscard]] Labels chooseLabels(const SecretBits &choices);
  /// The labels of both inputs, given this side's bits: Alice gets those for 0, and Bob the actual.
  [[nodiscard]] plan::ByParty<Labels> exchangeInputs(const SecretBits &bits,
                                                     const Addresses &inputs);

  void writeLabels(const Addresses &addresses, const plan::ByParty<Labels> &labels);
  [[nodiscard]] plan::ByParty<Labels> readLabels(const Addresses &addresses);
  /// Garbles or evaluates.
  void withPipeline(garble::ChunkStream &chunks, uint64_t tableBytes, const Progress &progress,
                    const std::function<void(const garble::Pipeline &)> &run);
  void runBatches(garble::ChunkStream &batches, uint64_t tableBytes, garble::TableChannel &conduit,
                  const Progress &progress);

  /// Alice's two steps to her output, given the outputs' labels for 0, and Bob's one to his.
  void sendDecoding(const plan::ByParty<Labels> &zero);
  [[nodiscard]] SecretBits receiveAlicesOutput(const plan::ByParty<Labels> &zero);
  [[nodiscard]] SecretBits exchangeBobsOutput(const plan::ByParty<Labels> &active);
  /// These two also compare time sheets, and end the run.
  [[nodiscard]] SecretBits finishAsAlice(const plan::ByParty<Labels> &zero);
  [[nodiscard]] SecretBits finishAsBob(const plan::ByParty<Labels> &active);
  /// Each side calls the first when its tables are done, and the second later.
  void sendSheet();
  void receiveSheet();

  transport::Link &link_;
  const Session &session_;
  const bool isAlice_;
  const RunOptions &options_;
  RunStats stats_;
  SessionId runId_{}; ///< Covers the session and both sides' starts.
  garble::Keys keys_{};
  Labels labelKey_;
  // Each of these uses the one before it, and so must be destroyed first.
  std::optional<crypto::Delta> delta_;
  std::unique_ptr<garble::Engine> engine_;
  std::optional<transport::Stream> stream_;

private:
  [[nodiscard]] TimeSheet ownSheet() const;
  void requireSameRun(const Start &own, const Start &peer);

  TransferChannel channel_;
  std::optional<ot::CotSender> sender_;
  std::optional<ot::CotReceiver> receiver_;
};

} // namespace wavegate::protocol
