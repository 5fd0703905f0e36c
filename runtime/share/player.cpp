#include "runtime/share/player.h"

#include "runtime/crypto/random.h"
#include "runtime/protocol/messages.h"
#include "runtime/share/engine.h"
#include "runtime/share/job_groups.h"
#include "runtime/support/option_names.h"

namespace wavegate::share {
namespace {

using plan::ByParty;
using plan::kParties;
using plan::Party;

struct OpenGroup final : protocol::Player::JobGroup {
  struct Job {
    std::shared_ptr<const schedule::Schedule> schedule;
    size_t firstEntry;
    ByParty<size_t> firstOutput;
  };

  GroupLayout layout;
  std::vector<Job> jobs;
  SecretBits entries;
  ByParty<SecretBits> outputs; ///< This side's shares of each party's.
};

class SharingPlayer final : public protocol::Player {
public:
  SharingPlayer(const protocol::Run &run, JobCache &cache, const Options &options)
      : run_(run), party_(run.agreement.party), cache_(cache), options_(options) {}

  [[nodiscard]] bool isPrepared() const override { return false; }

  void start() override {
    AndCounts ands;
    for (size_t job = 0; job < run_.jobs.count; ++job) {
      const JobCache::Need &need = cache_.needAt(run_.jobs.sizesOf(job));
      ands.add(need.ands, 1);
      work_.slots += need.totals.slots;
      work_.slices += need.totals.slices;
      work_.andGates += need.totals.andGates;
      work_.gateBytes += 2 * need.ands.bytes();
    }
    // After the starts the peer waits for this side's connections, and only for the timeout.
    const Code &code = cache_.codeOf(party_);
    const ByParty<Start> starts = exchangeStarts(ands);
    const size_t strands =
        countStrands(cache_, run_.jobs, std::min(starts.alice.threads, starts.bob.threads));
    if (party_ == options_.sender)
      delta_.emplace();
    const protocol::SessionId id =
        protocol::deriveId("wavegate shares", {as_bytes(std::span(run_.agreement.id)),
                                               as_bytes(std::span(starts.alice.random)),
                                               as_bytes(std::span(starts.bob.random))});
    engine_.emplace(run_.link, party_, code,
                    Supply::Options{*options_.device, delta_ ? &*delta_ : nullptr, id, strands,
                                    countSupplyWords(strands) * ot::kCotsPerWord},
                    std::bind_front(&SharingPlayer::report, this), options_.strandWords,
                    !run_.jobs.mayJoin(0, 1));
  }

  void startDevice() override { run_.progress(0, work_.gateBytes); }

  size_t agreeOnGroup(size_t first) override {
    next_ = layOutGroup(cache_, run_.jobs, first, engine_->strands());
    return next_.count;
  }

  std::unique_ptr<JobGroup> open(size_t first, size_t count, const SecretBits &entries) override {
    auto group = std::make_unique<OpenGroup>();
    group->layout = std::move(next_);
    for (const std::vector<uint64_t> &order : group->layout.orders)
      engine_->supply().orderProducts(order);
    group->entries = entries;
    OpenGroup::Job end{};
    for (size_t job = first; job < first + count; ++job) {
      const protocol::Sizes &sizes = run_.jobs.sizesOf(job);
      const JobCache::Need &need = cache_.needAt(sizes);
      group->jobs.push_back({cache_.at(sizes), end.firstEntry, end.firstOutput});
      end.firstEntry += need.entryBits[party_];
      for (const Party party : kParties)
        end.firstOutput[party] += need.outputBits[party];
    }
    for (const Party party : kParties)
      group->outputs[party].resize(end.firstOutput[party]);
    run_.stats.labelBytes = std::max(run_.stats.labelBytes, group->layout.memoryBytes);
    return group;
  }

  void compute(JobGroup &opened) override {
    auto &group = static_cast<OpenGroup &>(opened);
    onStrands(group.layout.count > 1 ? engine_->strands() : 1,
              [&](uint32_t strand) { runStrand(group, strand); });
  }

  /// Each party gets the other's shares of its own outputs, and no others.
  SecretBits close(JobGroup &opened) override {
    auto &group = static_cast<OpenGroup &>(opened);
    SecretBits output = std::move(group.outputs[party_]);
    const size_t sentBytes = (group.outputs[otherParty(party_)].size() + 7) / 8;
    const Words sent = packed(std::move(group.outputs[otherParty(party_)]));
    Words received(wordsFor(output.size()));
    run_.link.exchange(protocol::kOutputShares, as_bytes(std::span(sent)).first(sentBytes),
                       as_writable_bytes(std::span(received)).first((output.size() + 7) / 8));
    for (size_t i = 0; i < output.size(); ++i)
      output[i] ^= bitOf(received, i);
    return output;
  }

  void finish() override {
    protocol::RunStats &stats = run_.stats;
    stats.device = engine_->finish();
    stats.work = work_;
    stats.streams = engine_->strands();
    stats.parts.waitingForLink = engine_->waitingForLink();
    stats.parts.waitingForEngine = engine_->waitingForSupply();
    run_.progress(work_.gateBytes, work_.gateBytes);

    // In microseconds. The side that waited less for the link did not wait for the other.
    using Sheet = std::array<uint64_t, 2>;
    const double waiting = std::min(engine_->waitingForLink(), stats.tables.seconds);
    const Sheet own{static_cast<uint64_t>(1e6 * (stats.tables.seconds - waiting)),
                    static_cast<uint64_t>(1e6 * waiting)};
    const Sheet peer = protocol::exchangePlain(run_.link, protocol::kTimeSheet, own);
    stats.busy = {1e-6 * (delta_ ? own : peer)[0], 1e-6 * std::min(own[1], peer[1]),
                  1e-6 * (delta_ ? peer : own)[0]};
  }

private:
  ByParty<Start> exchangeStarts(const AndCounts &ands) const {
    ByParty<Start> starts;
    Start &own = starts[party_] = {.threads = options_.device->machine().threads,
                                   .sender = options_.sender == Party::Bob,
                                   .jobs = run_.jobs.count,
                                   .triples = ands.triples,
                                   .products = ands.products};
    crypto::fillRandom(as_writable_bytes(std::span(own.random)));
    crypto::makePublic(own.random);
    const Start &peer = starts[otherParty(party_)] =
        protocol::exchangePlain(run_.link, protocol::kShareStart, own);
    if (peer.sender != own.sender)
      protocol::disagree(run_.link, fmt::format("the garblers differ; both sides need the same {}",
                                                option("garbler")));
    if (peer.jobs != own.jobs || peer.triples != own.triples || peer.products != own.products)
      protocol::disagree(run_.link, "the peer derives a different run from the plan; both sides "
                                    "need the same version of Wavegate");
    return starts;
  }

  [[nodiscard]] uint64_t countSupplyWords(size_t strands) const {
    uint64_t words = 0;
    for (size_t first = 0; first < run_.jobs.count;) {
      const GroupLayout group = layOutGroup(cache_, run_.jobs, first, strands);
      words += group.supplyWords();
      first += group.count;
    }
    return words;
  }

  void onStrands(size_t count, const std::function<void(uint32_t strand)> &action) const {
    std::vector<std::function<void()>> actions(count);
    for (uint32_t strand = 0; strand < count; ++strand)
      actions[strand] = [&action, strand] { action(strand); };
    protocol::sideBySide(run_.link, actions);
  }

  void runInSwaths(const Strand::Work &whole, uint32_t count) {
    engine_->endOrder(0);
    onStrands(count, [&](uint32_t strand) {
      const Strand::Work work{whole.cohort, whole.slots, {strand, count}};
      engine_->run(strand, {&work, 1});
      engine_->endOrder(strand);
    });
  }

  void runStrand(OpenGroup &group, size_t strand) {
    const std::vector<std::vector<uint32_t>> &members = group.layout.strands[strand];
    std::deque<Cohort> cohorts;
    for (const std::vector<uint32_t> &jobs : members) {
      const schedule::Schedule &schedule = *group.jobs[jobs[0]].schedule;
      Cohort &cohort = cohorts.emplace_back(schedule, jobs.size(),
                                            schedule.isPortion() ? std::move(kept_) : SecretBits());
      const std::vector<uint32_t> addresses = schedule.entryAddresses(party_);
      for (uint32_t i = 0; i < jobs.size(); ++i)
        cohort.write(i, addresses, group.entries.data() + group.jobs[jobs[i]].firstEntry);
    }
    for (size_t wavefront = 0; wavefront < group.layout.wavefronts.size(); ++wavefront) {
      std::vector<Strand::Work> work;
      work.reserve(cohorts.size());
      for (Cohort &cohort : cohorts)
        work.push_back({&cohort, cohort.schedule().layout().wavefronts[wavefront]});
      if (group.layout.count == 1 && group.layout.strandsOf(wavefront) > 1)
        runInSwaths(work[0], group.layout.strandsOf(wavefront));
      else
        engine_->run(strand, work);
    }
    engine_->endOrder(strand);
    for (size_t number = 0; number < cohorts.size(); ++number) {
      for (const Party party : kParties) {
        const std::vector<uint32_t> addresses = cohorts[number].schedule().outputAddresses(party);
        for (uint32_t i = 0; i < members[number].size(); ++i)
          cohorts[number].read(i, addresses,
                               group.outputs[party].data() +
                                   group.jobs[members[number][i]].firstOutput[party]);
      }
      if (cohorts[number].schedule().isPortion())
        kept_ = std::move(cohorts[number]).takeMemory();
    }
  }

  /// The first strand runs on the thread of compute(), and so is the one to tell of progress.
  void report(size_t strand, uint64_t andGates) {
    constexpr double kSecondsBetweenReports = 0.02;
    if (strand != 0 || sinceReport_.seconds() < kSecondsBetweenReports)
      return;
    sinceReport_.lap();
    const double part = static_cast<double>(andGates) / work_.andGates;
    run_.progress(std::min<uint64_t>(part * work_.gateBytes, work_.gateBytes), work_.gateBytes);
  }

  const protocol::Run &run_;
  const Party party_;
  JobCache &cache_;
  const Options &options_;
  protocol::Work work_;
  GroupLayout next_;
  SecretBits kept_; // The memory of the latest portion.
  Stopwatch sinceReport_;
  std::optional<crypto::Delta> delta_; // The engine uses it, so it is destroyed after that.
  std::optional<Engine> engine_;
};

} // namespace

std::unique_ptr<protocol::Player> makePlayer(const protocol::Run &run, JobCache &cache,
                                             const Options &options) {
  return std::make_unique<SharingPlayer>(run, cache, options);
}

} // namespace wavegate::share
