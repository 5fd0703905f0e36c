// The one run loop.
#include "runtime/clear/simulate.h"
#include "runtime/protocol/messages.h"
#include "runtime/protocol/portioned_jobs.h"
#include "runtime/support/stopwatch.h"

namespace wavegate::protocol {
namespace {

/// This party's outputs of a job or a portion.
struct Outputs {
  PortionedJobs::Place place;
  std::vector<schedule::BitRange> ranges;
  uint64_t wholeBits; ///< Of the whole job, at its first portion.
};

/// Puts the outputs of groups together, and delivers those of whole jobs.
struct OutputCollector {
  void take(std::span<const Outputs> group, std::span<const uint8_t> bits) {
    std::vector<PackedBits> finished;
    for (const auto &[place, ranges, wholeBits] : group) {
      if (place.isFirst)
        unfinished.resize(wholeBits);
      for (const auto &[first, count] : ranges) {
        unfinished.write(first, bits.first(count));
        bits = bits.subspan(count);
      }
      if (place.isLast)
        finished.push_back(std::exchange(unfinished, {}));
    }
    if (deliver && !finished.empty())
      deliver(group.front().place.job, finished);
  }

  decltype(Jobs::deliver) deliver;
  PackedBits unfinished;
};

class RunLoop {
public:
  RunLoop(const Run &run, Protocol &protocol)
      : whole_(run.jobs), portioned_(whole_, protocol),
        run_{run.link, run.agreement, portioned_.jobs(), run.progress, run.stats},
        protocol_(protocol), player_(protocol.play(run_)) {}

  void perform() {
    RunStats &stats = run_.stats;
    std::optional<OpenGroup> current;
    std::optional<OpenGroup> computed;
    during(player_->isPrepared() ? stats.load : stats.setup, [&] { player_->start(); });
    during(stats.setup, [&] {
      sideBySide([&] { player_->startDevice(); },
                 [&] {
                   const ScopedTimer timer(stats.parts.inputs);
                   current = openNext();
                 });
    });
    during(stats.tables, [&] {
      while (current) {
        std::optional<OpenGroup> next;
        sideBySide([&] { player_->compute(*current->group); },
                   [&] {
                     if (computed)
                       release(*computed, player_->close(*computed->group));
                     next = openNext();
                   });
        computed = std::exchange(current, std::move(next));
      }
    });
    during(stats.outputs, [&] {
      SecretBits outputs = player_->close(*computed->group);
      // Decoding a large job's outputs takes memory, so the player gives up its own first.
      const bool finishesFirst =
          !portioned_.placeOf(computed->firstJob).isFirst || protocol_.releasesLast();
      if (finishesFirst) {
        player_->finish();
        computed->group.reset();
        player_.reset();
      }
      release(*computed, std::move(outputs));
      if (!finishesFirst)
        player_->finish();
    });
  }

private:
  struct OpenGroup {
    size_t firstJob;
    std::vector<Outputs> outputs;
    std::unique_ptr<Player::JobGroup> group;
  };

  /// Adds the time and the traffic of `action` to a phase.
  void during(Phase &phase, const std::function<void()> &action) const {
    const ScopedTimer timer(phase.seconds);
    const transport::Traffic before = run_.link.traffic();
    givingUpOnFailure(run_.link, action);
    phase.bytes = phase.bytes + (run_.link.traffic() - before);
  }

  void sideBySide(const std::function<void()> &here, const std::function<void()> &beside) const {
    protocol::sideBySide(run_.link, std::array{here, beside});
  }

  std::optional<OpenGroup> openNext() {
    if (nextJob_ == run_.jobs.count)
      return std::nullopt;
    const plan::Party party = run_.agreement.party;
    const size_t count = player_->agreeOnGroup(nextJob_);
    OpenGroup opened{nextJob_};
    SecretBits entries;
    for (size_t job = nextJob_; whole_.inputOf && job < nextJob_ + count; ++job) {
      run_.link.check();
      const PortionedJobs::Place place = portioned_.placeOf(job);
      const uint64_t wholeBits = place.isFirst ? readInput(place.job) : 0;
      const auto schedule = protocol_.scheduleAt(run_.jobs.sizesOf(job));
      clear::appendEntries(*schedule, party, known_, entries);
      opened.outputs.push_back({place, schedule->outputRanges(party), wholeBits});
      if (place.isLast)
        known_ = {};
    }
    opened.group = player_->open(std::exchange(nextJob_, nextJob_ + count), count, entries);
    return opened;
  }

  /// Does a whole job's own work, and returns how many output bits this party gets of it.
  uint64_t readInput(size_t job) {
    const plan::Party party = run_.agreement.party;
    const auto schedule = protocol_.scheduleAt(whole_.sizesOf(job));
    known_ = whole_.inputOf(job);
    if (const uint64_t expected = schedule->inputBitCount(party); known_.size() != expected)
      fail(Fault::Input, "the input has {} bits, but the program takes {}", known_.size(),
           expected);
    clear::appendDerived(*schedule, party, known_, whole_.threads);
    return schedule->outputBitCount(party);
  }

  void release(OpenGroup &closed, SecretBits bits) {
    const size_t endedJobs =
        std::ranges::count_if(closed.outputs, [](const Outputs &job) { return job.place.isLast; });
    protocol_.release(std::move(bits), endedJobs,
                      [collector = collector_, group = std::move(closed.outputs)](
                          const SecretBits &outputs) { collector->take(group, outputs); });
  }

  const Jobs &whole_;
  const PortionedJobs portioned_;
  const Run run_;
  Protocol &protocol_;
  std::unique_ptr<Player> player_;
  size_t nextJob_ = 0;
  PackedBits known_; // The input of the job that is being opened, and what was derived from it.
  const std::shared_ptr<OutputCollector> collector_ =
      std::make_shared<OutputCollector>(whole_.deliver);
};

} // namespace

RunStats run(transport::Link &link, const Agreement &agreement, Protocol &protocol,
             const Jobs &jobs, const Progress &progress) {
  RunStats stats;
  const Run run{link, agreement, jobs, progress, stats};
  givingUpOnFailure(link, [&] { RunLoop(run, protocol).perform(); });
  return stats;
}

} // namespace wavegate::protocol
