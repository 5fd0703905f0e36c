#pragma once

#include "tools/wavegate/driver/party.h"
#include "tools/wavegate/each/agenda.h"
#include "tools/wavegate/each/tokens.h"

namespace wavegate::each {

/// What else a batch has to tell. Each may throw to stop it.
struct Observer : driver::Observer {
  /// The peer's, which a later Standing needs. This comes first, and may be empty.
  std::function<void(const protocol::Token &)> met;
  /// Those that this side lacked. This one alone may be called from another thread, beside
  /// `progress`.
  std::function<void(std::span<const Result>)> results;

  /// Calls those that come before `progress`.
  void announce(const Agenda &agenda) const;
};

/// What a party needs if its peer is another's process.
struct Remote {
  transport::Identity identity; ///< This side's.
  uint32_t acceptedRecords = 1;
};

/// Takes one party through a batch, and times each phase. Call greet() and then run(), on one link.
/// Whichever fails tells the peer that this side gave up, and nothing more.
class Party {
public:
  /// `source` and `records` must outlive this.
  Party(driver::Source &source, const Records &records, const garble::DeviceOptions &backEnd,
        const std::optional<Remote> &remote = {});

  /// Fails if the device that was asked for is not usable.
  void requireDevice() const { backEnd_.requireUsable(); }

  void greet(transport::Link &link);
  /// Runs this share of the pairs whose result either side lacks. What it returns has no output.
  [[nodiscard]] driver::PartyResult run(transport::Link &link, const Standing &standing,
                                        protocol::Share share, unsigned streams,
                                        const Observer &observer);

private:
  [[nodiscard]] Agenda::Request exchangeRosters(transport::Link &link, const Standing &standing,
                                                protocol::Share share);
  [[nodiscard]] protocol::RunStats runPart(transport::Link &link, Agenda::Part &part,
                                           const protocol::RunOptions &options,
                                           const Observer &observer);
  [[nodiscard]] size_t numberOf(Pair pair) const {
    return size_t{pair.alice} * counts_.bob + pair.bob;
  }

  driver::Source &source_;
  const Records &records_;
  Fault conflict_;
  uint32_t acceptedRecords_ = UINT32_MAX;
  std::optional<SelfProvingTokens> tokens_;
  Stopwatch watch_;
  garble::DeviceChoice backEnd_;
  protocol::Meeting meeting_;
  protocol::Token peerToken_{};
  Pair counts_;
  std::vector<uint8_t> done_;
  driver::Report report_;
};

/// Computes both results of every pair in the clear. Nothing is disclosed.
[[nodiscard]] driver::PartyResult simulate(driver::Source &source, const Records &alice,
                                           const Records &bob, Observer observer);

} // namespace wavegate::each
