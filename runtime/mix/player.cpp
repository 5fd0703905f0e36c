#include "runtime/mix/player.h"

#include "runtime/crypto/random.h"
#include "runtime/garble/players.h"
#include "runtime/mix/conductor.h"

namespace wavegate::mix {
namespace {

using plan::ByParty;
using plan::kParties;
using plan::Party;

/// This party's role in one garbling, which is a garbled run of some of the jobs.
struct Side {
  Side(const protocol::Run &whole, DividedJobs::Garbling &garbling, std::vector<size_t> own)
      : numbers(std::move(own)), jobs(someOf(whole.jobs, numbers)), cache(garbling.cache),
        options(garbling.options), port(whole.link),
        run{whole.link, whole.agreement, jobs, progress, stats} {
    options.partner = &port;
    const bool garbles = whole.agreement.party == options.scheme.garbler;
    player = (garbles ? garble::makeGarbler : garble::makeEvaluator)(run, cache, options);
  }

  const std::vector<size_t> numbers;
  const protocol::Jobs jobs;
  garble::JobCache &cache;
  garble::Options options;
  Port port;
  protocol::Progress progress;
  protocol::RunStats stats;
  const protocol::Run run;
  std::unique_ptr<protocol::Player> player;
  size_t opened = 0; ///< Of its jobs.
  std::atomic<uint64_t> bytesDone = 0;
};

struct DividedGroup final : protocol::Player::JobGroup {
  /// Who garbles a job's outputs, and how many this party has.
  struct Outputs {
    Party garbler;
    size_t bits;
  };

  ByParty<std::unique_ptr<JobGroup>> parts; ///< Null for a garbling with none of the jobs.
  std::vector<Outputs> outputs;
};

class DividedPlayer final : public protocol::Player {
public:
  DividedPlayer(const protocol::Run &run, DividedJobs &jobs)
      : run_(run), party_(run.agreement.party), jobs_(jobs) {
    ByParty<std::vector<size_t>> numbers = jobs.assign(run.jobs);
    for (const Party garbler : kParties) {
      if (numbers[garbler].empty())
        continue;
      Side &side =
          sides_[garbler].emplace(run, *jobs.garblings[garbler], std::move(numbers[garbler]));
      side.progress = [this, &side](uint64_t done, uint64_t /*total*/) { report(side, done); };
      tableBytes_ += garble::costOf(side.cache, side.jobs).gateBytes;
    }
    work_.gateBytes = tableBytes_;
  }

  [[nodiscard]] bool isPrepared() const override { return false; }

  void start() override {
    Conductor::Options options{
        .division = jobs_.division, .border = jobs_.border, .device = jobs_.device};
    for (size_t job = 0; job < run_.jobs.count; ++job) {
      const protocol::Sizes &sizes = run_.jobs.sizesOf(job);
      const SharedPart &shared = jobs_.sharedAt(sizes);
      options.jobs += jobs_.anyCache().needAt(sizes).isCut;
      options.supplyWords += shared.load.ands.supplyWords();
      options.convertedBits += shared.crossingBits;
      work_.gateBytes += 2 * shared.load.ands.bytes();
    }
    // After the starts the peer waits for the conductor's connections, and only for the timeout.
    if (!jobs_.division.sharedStages.empty())
      options.code = &jobs_.shares.codeOf(party_);
    options.id = exchangeStarts();
    for (const Party garbler : kParties) {
      if (!sides_[garbler])
        continue;
      sides_[garbler]->player->start();
      options.ports[garbler] = &sides_[garbler]->port;
    }
    if (options.jobs > 0)
      conductor_.emplace(run_.link, party_, options);
  }

  void startDevice() override {
    inBothGarblings([](Party, Side &side) { side.player->startDevice(); });
  }

  /// A job that is cut runs alone. Others run side by side, each in one of the garblings.
  size_t agreeOnGroup(size_t first) override {
    constexpr uint64_t kGroupTurns = 16;
    constexpr uint64_t kGroupLabels = 1 << 24;
    constexpr uint32_t kGroupJobs = 4096;
    const uint64_t mostGates = kGroupTurns * std::ranges::max(jobs_.division.turnGates);
    uint64_t gates = 0;
    uint64_t labels = 0;
    size_t count = 0;
    for (; count < kGroupJobs && run_.jobs.mayJoin(first, first + count); ++count) {
      const auto &need = jobs_.anyCache().needAt(run_.jobs.sizesOf(first + count));
      labels += need.memoryLabels;
      if (need.isCut || gates > mostGates || labels > kGroupLabels)
        break;
      gates += need.cost.andGates;
    }
    return std::max<size_t>(count, 1);
  }

  std::unique_ptr<JobGroup> open(size_t first, size_t count, const SecretBits &entries) override {
    auto group = std::make_unique<DividedGroup>();
    ByParty<SecretBits> ownEntries;
    ByParty<size_t> counts;
    auto rest = entries.begin();
    for (size_t number = first; number < first + count; ++number) {
      const protocol::Sizes &sizes = run_.jobs.sizesOf(number);
      std::shared_ptr<const garble::GarbledJob> job;
      for (const Party garbler : kParties) {
        std::optional<Side> &side = sides_[garbler];
        if (!side || !std::ranges::binary_search(side->numbers, number))
          continue;
        job = side->cache.at(sizes);
        ownEntries[garbler].insert(ownEntries[garbler].end(), rest,
                                   rest + job->schedule().entryBitCount(party_));
        ++counts[garbler];
        if (job->hasOutputs())
          group->outputs.push_back({garbler, job->schedule().outputBitCount(party_)});
      }
      rest += job->schedule().entryBitCount(party_);
      const schedule::Totals &totals = job->schedule().totals();
      work_.slots += totals.slots;
      work_.slices += totals.slices;
      work_.andGates += totals.andGates;
      if (job->isCut())
        conductor_->open({job, &job->schedule()}, entries,
                         jobs_.sharedAt(sizes).load.ands.supplyWords());
    }
    for (const Party garbler : kParties) {
      if (counts[garbler] == 0)
        continue;
      Side &side = *sides_[garbler];
      group->parts[garbler] = side.player->open(side.opened, counts[garbler], ownEntries[garbler]);
      side.opened += counts[garbler];
    }
    return group;
  }

  void compute(JobGroup &opened) override {
    auto &group = static_cast<DividedGroup &>(opened);
    reporter_ = std::this_thread::get_id();
    inBothGarblings([&](Party garbler, Side &side) {
      const ScopedTimer timer(side.stats.tables.seconds);
      if (group.parts[garbler])
        side.player->compute(*group.parts[garbler]);
    });
  }

  SecretBits close(JobGroup &opened) override {
    auto &group = static_cast<DividedGroup &>(opened);
    ByParty<SecretBits> bits;
    for (const Party garbler : kParties)
      if (std::ranges::count(group.outputs, garbler, &DividedGroup::Outputs::garbler) > 0)
        bits[garbler] = sides_[garbler]->player->close(*group.parts[garbler]);
    SecretBits all;
    ByParty<size_t> taken;
    for (const auto &[garbler, count] : group.outputs) {
      const auto from = bits[garbler].begin() + taken[garbler];
      all.insert(all.end(), from, from + count);
      taken[garbler] += count;
    }
    return all;
  }

  void finish() override {
    const std::optional<std::string_view> ofTriples =
        conductor_ ? conductor_->finish() : std::nullopt;
    protocol::RunStats &stats = run_.stats;
    for (const Party garbler : kParties) {
      if (!sides_[garbler])
        continue;
      sides_[garbler]->player->finish();
      stats.addGarbling(sides_[garbler]->stats);
    }
    if (stats.device == "cpu")
      stats.device = ofTriples.value_or(stats.device);
    stats.work = work_;
    run_.progress(work_.gateBytes, work_.gateBytes);
  }

private:
  protocol::SessionId exchangeStarts() {
    ByParty<DividedStart> starts;
    DividedStart &own = starts[party_] = {.division = hashOf(jobs_.division)};
    crypto::fillRandom(as_writable_bytes(std::span(own.random)));
    crypto::makePublic(own.random);
    starts[otherParty(party_)] = protocol::exchangePlain(run_.link, protocol::kDividedStart, own);
    if (starts.alice.division != starts.bob.division)
      protocol::disagree(run_.link, "the peer divides the run in another way; both sides need the "
                                    "same version of Wavegate");
    return protocol::deriveId("wavegate mix", {as_bytes(std::span(run_.agreement.id)),
                                               as_bytes(std::span(starts.alice.random)),
                                               as_bytes(std::span(starts.bob.random))});
  }

  /// A garbler that waits for the link must not hold up this party's evaluator, which gets the
  /// calling thread.
  void inBothGarblings(const std::function<void(Party garbler, Side &)> &action) {
    std::vector<std::function<void()>> actions;
    for (const Party garbler : {otherParty(party_), party_})
      if (sides_[garbler])
        actions.emplace_back([&, garbler] { action(garbler, *sides_[garbler]); });
    protocol::sideBySide(run_.link, actions);
  }

  /// The tables stand for all of the work.
  void report(Side &side, uint64_t done) {
    side.bytesDone = done;
    if (std::this_thread::get_id() != reporter_ || tableBytes_ == 0)
      return;
    double all = 0;
    for (const Party garbler : kParties)
      all += sides_[garbler] ? sides_[garbler]->bytesDone.load() : 0;
    if (all < tableBytes_)
      run_.progress(all / tableBytes_ * work_.gateBytes, work_.gateBytes);
  }

  const protocol::Run &run_;
  const Party party_;
  DividedJobs &jobs_;
  ByParty<std::optional<Side>> sides_;
  std::optional<Conductor> conductor_; // It uses the ports and the offset, so it ends first.
  uint64_t tableBytes_ = 0;
  protocol::Work work_;
  std::thread::id reporter_;
};

} // namespace

protocol::SessionId hashOf(const garble::Division &division) {
  std::vector<uint64_t> numbers = {division.turnGates[0], division.turnGates[1],
                                   division.leastCutGates};
  numbers.insert(numbers.end(), division.sharedStages.begin(), division.sharedStages.end());
  return protocol::deriveId("wavegate division", {as_bytes(std::span(numbers))});
}

DividedJobs::DividedJobs(const plan::Plan &plan, const garble::Division &given,
                         garble::Options options, const device::Choice *choice)
    : division(given), border(plan, given), device(choice), shares(plan) {
  const schedule::Tiling tiling = tilingOf(given, options.scheme.tiling.portionLabels);
  for (const Party garbler : kParties) {
    options.scheme = {.garbler = garbler, .tiling = tiling, .division = given};
    if (given.gatesOf(garbler) > 0)
      garblings[garbler].emplace(garble::JobCache(plan, options.scheme), options);
  }
}

ByParty<std::vector<size_t>> DividedJobs::assign(const protocol::Jobs &jobs) {
  ByParty<std::vector<size_t>> numbers;
  ByParty<uint64_t> gates;
  for (size_t job = 0; job < jobs.count; ++job) {
    const garble::JobCache::Need &need = anyCache().needAt(jobs.sizesOf(job));
    // A whole job goes to the party that is further behind its part.
    __extension__ using Wide = unsigned __int128;
    const uint64_t own = need.cost.andGates + 1;
    const Party whole = Wide{gates.alice + own} * division.gatesOf(Party::Bob) <=
                                Wide{gates.bob + own} * division.gatesOf(Party::Alice)
                            ? Party::Alice
                            : Party::Bob;
    for (const Party garbler : kParties)
      if (need.isCut ? garblings[garbler].has_value() : garbler == whole)
        numbers[garbler].push_back(job);
    gates[whole] += need.isCut ? 0 : own;
  }
  return numbers;
}

const SharedPart &DividedJobs::sharedAt(const protocol::Sizes &sizes) {
  if (const auto found = sharedParts.find(sizes); found != sharedParts.end())
    return found->second;
  SharedPart sum;
  for (const StageRange stages : border.shared())
    if (stages.count > 0)
      sum.append({shares.codeOf(Party::Alice), anyCache().at(sizes)->schedule(), border, stages});
  return sharedParts[sizes] = sum;
}

protocol::Jobs someOf(const protocol::Jobs &jobs, const std::vector<size_t> &numbers) {
  return {numbers.size(),
          [&](size_t job) -> const protocol::Sizes & { return jobs.sizesOf(numbers[job]); }};
}

std::unique_ptr<protocol::Player> makePlayer(const protocol::Run &run, DividedJobs &jobs) {
  return std::make_unique<DividedPlayer>(run, jobs);
}

} // namespace wavegate::mix
