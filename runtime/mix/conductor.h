#pragma once

#include "runtime/mix/hand_over.h"
#include "runtime/mix/holders.h"
#include "runtime/protocol/protocol.h"
#include "runtime/share/engine.h"

namespace wavegate::mix {

/// Walks the jobs that are cut, on a thread of its own and ahead of the garblings. It runs the
/// stages on shares, and orders every bit to where it is next read.
class Conductor {
public:
  struct Options {
    const garble::Division &division;
    const Border &border;
    plan::ByParty<Port *> ports; ///< They have started. It is null for a party that never garbles.
    protocol::SessionId id;      ///< New for every run.
    size_t jobs;
    // The rest is only for stages on shares.
    const share::Code *code;
    const device::Choice *device;
    uint64_t supplyWords;   ///< Of all jobs, each rounded up by itself.
    uint64_t convertedBits; ///< No fewer than go from shares to either garbling, in all jobs.
  };

  /// All that it is given outlives it.
  Conductor(transport::Link &link, plan::Party party, const Options &options);

  /// The next job, with this party's entry bits, and the words that its gates on shares take.
  void open(std::shared_ptr<const schedule::Schedule> schedule, SecretBits entries,
            uint64_t supplyWords);
  /// Once the garblings have ended all jobs. It names the device that made the triples, if any did.
  std::optional<std::string_view> finish();

private:
  struct Job {
    std::shared_ptr<const schedule::Schedule> schedule;
    SecretBits entries;
  };
  /// What one garbling needs next.
  struct Entering {
    plan::Party garbler;
    uint64_t stretch;
    Missing missing;
    bool isWhole = false; ///< The stretch needs no more.
  };
  /// The COTs for the conversions into one garbling.
  struct Cots {
    Cots(transport::Link &link, const share::Supply::Options &options) : supply(link, options) {}

    share::Supply supply;
    uint64_t ordered = 0;
    uint64_t taken = 0;
  };

  void conduct(const Job &job);
  [[nodiscard]] schedule::WavefrontLayout taskAt(const garble::StretchWalker &walker) const;
  void runTask(const schedule::WavefrontLayout &task, Missing &missing);
  void sendPending();
  [[nodiscard]] Labels takeCots(plan::Party garbler, size_t count);
  void orderCots(Cots &cots, uint64_t ahead) const;
  /// Returns the labels of each pending part's bits from shares.
  [[nodiscard]] std::vector<Labels> convertPending();

  transport::Link &link_;
  const plan::Party party_;
  const Options options_;
  std::optional<crypto::Delta> triplesDelta_;
  std::optional<share::Engine> engine_;
  plan::ByParty<std::unique_ptr<Cots>> cots_;
  plan::ByParty<std::optional<HandOver>> handOvers_;
  Mailbox<Job> jobs_;
  Mailbox<SecretBits> shares_; // From a garbling, for the stages on shares.
  std::optional<share::Cohort> cohort_;
  // What the latest job left, which the next needs if it is a portion.
  SecretBits keptShares_;
  std::vector<uint8_t> keptPlaces_;
  std::vector<Entering> pending_;
  std::optional<LinkedThread> thread_;
};

} // namespace wavegate::mix
