#pragma once

#include "runtime/session/chooser.h"
#include "runtime/session/holdings.h"
#include "runtime/session/tokens.h"
#include "runtime/support/stopwatch.h"

namespace wavegate::session {

/// Takes one party through a run, and times each phase. Call greet() and then run(), on one link.
/// Whichever fails tells the peer that this side gave up, and nothing more.
class Party {
public:
  using Deliver = std::function<void(std::span<const Result>)>;

  /// Fills `holdings` if it is empty. `identity` is null if the peer runs on this machine, for the
  /// same user. All arguments outlive this.
  Party(plan::Party party, const Request &request, std::optional<Holdings> &holdings,
        const Observer &observer, const transport::Identity *identity);

  /// Fails if the device that was asked for is not usable. run() does too, but does not make the
  /// compiler wait for CUDA to answer.
  void requireDevice() const { device_.requireUsable(); }

  /// Under active security, fails if tests with this peer have not passed, and records this run's.
  void logTestsWith(std::span<const std::string> namesOfPeer);

  void greet(transport::Link &link);
  /// Once they have greeted.
  [[nodiscard]] uint32_t recordsOf(plan::Party party) const {
    return party == party_ ? holdings_.records().count() : std::max(meeting_.peerRecords, 1U);
  }
  /// Runs the pairs whose result either side lacks, and delivers those that this side lacks.
  [[nodiscard]] Outcome run(transport::Link &link, const storage::Standing &standing,
                            const Deliver &deliver);

private:
  struct Settled {
    Method method;
    std::optional<protocol::Agreement> agreement; ///< For the first part, if choosing gave one.
  };

  [[nodiscard]] Sizes adoptPeerSizes() const;
  [[nodiscard]] JobList::Terms agreeOnTerms(transport::Link &link,
                                            const storage::Standing &standing);
  [[nodiscard]] std::shared_ptr<const JobList> compile(transport::Link &link,
                                                       const JobList::Terms &terms);
  [[nodiscard]] Means means();
  /// Settles the method with the peer, and then the device. It puts the choice into `totals`.
  [[nodiscard]] Settled choose(transport::Link &link, const JobList &list,
                               const std::shared_ptr<Chooser> &chooser, Totals &totals);
  [[nodiscard]] protocol::Agreement agree(transport::Link &link, const JobList::Part &part,
                                          const std::string &digest,
                                          const std::function<void()> &afterSending = {}) const;
  [[nodiscard]] protocol::Jobs jobsOf(const JobList::Part &part, const Deliver &deliver) const;
  [[nodiscard]] size_t numberOf(Pair pair) const {
    return size_t{pair.alice} * counts_.bob + pair.bob;
  }

  const plan::Party party_;
  const Request &request_;
  const bool isLocal_;
  /// Preparing a batch has no records, so its handshake is that of a single run.
  const bool hasRecordList_;
  Stopwatch watch_;
  Holdings &holdings_;
  const Observer observer_;
  device::Choice device_;
  std::optional<SelfProvingTokens> tokens_;
  protocol::Meeting meeting_;
  protocol::Token peerToken_{};
  Pair counts_{1, 1};
  std::vector<uint8_t> done_;              ///< For each pair, 1 if this side has its result.
  std::vector<storage::TestLog> testLogs_; ///< One for each name of the peer.
  std::optional<dual::Examiner> examiner_;
  Figures figures_;
  transport::Traffic trafficBefore_; ///< Of an earlier run on the link.
};

} // namespace wavegate::session
