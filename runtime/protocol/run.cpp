// The one run loop.
#include "runtime/clear/simulate.h"
#include "runtime/protocol/messages.h"
#include "runtime/protocol/protocol.h"
#include "runtime/support/stopwatch.h"

namespace wavegate::protocol {
namespace {

class RunLoop {
public:
  RunLoop(const Run &run, Protocol &protocol)
      : run_(run), protocol_(protocol), player_(protocol.play(run)) {}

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
                       close(*computed);
                     next = openNext();
                   });
        computed = std::exchange(current, std::move(next));
      }
    });
    during(stats.outputs, [&] {
      close(*computed);
      player_->finish();
    });
  }

private:
  struct OpenGroup {
    size_t firstJob;
    std::vector<size_t> outputBits; ///< This party's, for each job.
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
    for (size_t job = nextJob_; run_.jobs.inputOf && job < nextJob_ + count; ++job) {
      run_.link.check();
      const auto schedule = protocol_.scheduleAt(run_.jobs.sizesOf(job));
      const SecretBits input = run_.jobs.inputOf(job);
      if (const size_t expected = schedule->inputAddresses(party).size(); input.size() != expected)
        fail(Fault::Input, "the input has {} bits, but the program takes {}", input.size(),
             expected);
      const SecretBits entry = clear::entryBits(*schedule, party, input);
      entries.insert(entries.end(), entry.begin(), entry.end());
      opened.outputBits.push_back(schedule->outputAddresses(party).size());
    }
    opened.group = player_->open(std::exchange(nextJob_, nextJob_ + count), count, entries);
    return opened;
  }

  void close(const OpenGroup &opened) const {
    const SecretBits bits = player_->close(*opened.group);
    std::vector<SecretBits> outputs;
    auto rest = bits.begin();
    for (const size_t count : opened.outputBits) {
      outputs.emplace_back(rest, rest + count);
      rest += count;
    }
    if (run_.jobs.deliver)
      run_.jobs.deliver(opened.firstJob, outputs);
  }

  const Run &run_;
  Protocol &protocol_;
  std::unique_ptr<Player> player_;
  size_t nextJob_ = 0;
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
