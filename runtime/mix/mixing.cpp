#include "runtime/mix/mixing.h"

#include "runtime/mix/share_partner.h"
#include "runtime/protocol/messages.h"
#include "runtime/share/job_cache.h"

#include <numeric>
#include <ranges>

namespace wavegate::mix {
namespace {

using protocol::Setting;

/// The shared stages of one wavefront in one job.
struct SharedPart {
  SharedPart(const share::Code &code, const schedule::Schedule &schedule, const Border &border,
             StageRange stages)
      : load(share::loadOf(code, schedule, stages.first, stages.count)),
        crossingBits(border.crossingBits(schedule, stages)) {
    const schedule::Layout &layout = schedule.layout();
    const auto &wavefront = layout.wavefronts[layout.stages[stages.first].wavefront];
    runsAhead = stages.count < wavefront.stages.size();
    tasks = runsAhead ? wavefront.slices.count() / wavefront.taskSlices + 1 : 1;
    // A conversion takes one more flight, and more of a core than any gate.
    constexpr double kSecondsOfAConversion = 15e-9;
    load.exchanges += tasks;
    load.seconds += crossingBits * kSecondsOfAConversion;
  }

  [[nodiscard]] uint64_t mostCots() const {
    return load.ands.supplyWords() * ot::kCotsPerWord + crossingBits + tasks * kSpareCotsOfATask;
  }
  [[nodiscard]] double seconds(const Setting &setting) const {
    return std::max({share::secondsOfGates(load, 1, setting),
                     share::secondsOfSupply(mostCots(), setting),
                     share::secondsOfCores(load, 1, mostCots(), setting)});
  }
  /// For how long its bytes keep the tables off the link.
  [[nodiscard]] double secondsOnLink(const Setting &setting) const {
    return 8.0 * (share::bytesOf(load, 1) + ot::silentBytes(mostCots()).ofSender) /
           setting.link.bitsPerSecond;
  }

  share::Load load;
  uint64_t crossingBits;
  uint64_t tasks = 1;
  bool runsAhead = false;
};

class MixedProtocol final : public protocol::Protocol {
public:
  MixedProtocol(const plan::Plan &plan, const std::set<size_t> &sharedStages,
                garble::Options options, const device::Choice *device)
      : border_(plan, sharedStages), garbler_(options.scheme.garbler), device_(device),
        shared_(plan) {
    options.scheme.leftOutStages = sharedStages;
    options.scheme.tiling = {.taskScale = share::kTaskScale};
    options.makePartner = std::bind_front(&MixedProtocol::makePartner, this);
    garbled_ = garble::makeProtocol(plan, std::move(options));
  }

  std::shared_ptr<const schedule::Schedule> scheduleAt(const protocol::Sizes &sizes) override {
    return garbled_->scheduleAt(sizes);
  }

  plan::Cost costAt(const protocol::Sizes &sizes) override {
    return garbled_->costAt(sizes) += costOnShares(sizes);
  }

  plan::Cost costOf(const protocol::Jobs &jobs) override {
    plan::Cost cost = garbled_->costOf(jobs);
    uint64_t rounds = cost.rounds + kRoundsOfSupply;
    for (size_t job = 0; job < jobs.count; ++job) {
      cost += costOnShares(jobs.sizesOf(job));
      for (const SharedPart &part : partsAt(jobs.sizesOf(job)))
        rounds += (part.load.exchanges + 1) / 2;
    }
    const ot::SilentBytes supply = ot::silentBytes(mostCotsOf(jobs));
    cost.bytesSent[garbler_] += supply.ofSender;
    cost.bytesSent[otherParty(garbler_)] += supply.ofReceiver;
    cost.rounds = rounds;
    return cost;
  }

  /// Stages that run ahead do so beside the tables, which wait for a whole wavefront on shares.
  double forecast(const protocol::Jobs &jobs, const Setting &setting) override {
    double garbling = garbled_->forecast(jobs, setting);
    double sharing = 0;
    for (size_t job = 0; job < jobs.count; ++job) {
      // The next job opens as this one starts, which takes two round trips.
      sharing += 2 * setting.link.roundTripSeconds;
      for (const SharedPart &part : partsAt(jobs.sizesOf(job))) {
        sharing += part.seconds(setting);
        garbling += part.runsAhead ? part.secondsOnLink(setting) : part.seconds(setting);
      }
    }
    return std::max(garbling, sharing) + kRoundsOfSupply * setting.link.roundTripSeconds +
           share::secondsToStartSupply(mostCotsOf(jobs), setting);
  }

  void requireRoom(const protocol::Jobs &jobs) override { garbled_->requireRoom(jobs); }

  std::unique_ptr<protocol::Player> play(const protocol::Run &run) override {
    // After the starts the peer waits for the partner's connections, and only for the timeout.
    std::ignore = shared_.codeOf(run.agreement.party);
    // The tables stand for all of the work.
    progress_ = [&run, total = costOf(run.jobs).gateBytes](uint64_t done, uint64_t tables) {
      run.progress(done == tables ? total : static_cast<double>(done) / tables * total, total);
    };
    run_.emplace(run.link, run.agreement, run.jobs, progress_, run.stats);
    return garbled_->play(*run_);
  }

private:
  /// For its connection, and its base transfers.
  static constexpr uint64_t kRoundsOfSupply = 3;

  const std::vector<SharedPart> &partsAt(const protocol::Sizes &sizes) {
    if (const auto found = parts_.find(sizes); found != parts_.end())
      return found->second;
    const std::shared_ptr<const schedule::Schedule> schedule = scheduleAt(sizes);
    std::vector<SharedPart> parts;
    for (const StageRange stages : border_.shared())
      if (stages.count > 0)
        parts.emplace_back(shared_.codeOf(plan::Party::Alice), *schedule, border_, stages);
    return parts_[sizes] = std::move(parts);
  }

  plan::Cost costOnShares(const protocol::Sizes &sizes) {
    plan::Cost cost{};
    for (const SharedPart &part : partsAt(sizes)) {
      const uint64_t bytes = share::bytesOf(part.load, 1);
      cost += {.bytesSent = {bytes, bytes}, .gateBytes = 2 * part.load.ands.bytes()};
      cost.bytesSent[otherParty(garbler_)] += part.crossingBits / 8;
    }
    return cost;
  }

  uint64_t mostCotsOf(const protocol::Jobs &jobs) {
    uint64_t cots = 0;
    for (size_t job = 0; job < jobs.count; ++job)
      for (const SharedPart &part : partsAt(jobs.sizesOf(job)))
        cots += part.mostCots();
    return share::wordsFor(cots) * ot::kCotsPerWord;
  }

  std::unique_ptr<garble::Partner> makePartner(const protocol::Run &run, const crypto::Delta *delta,
                                               const protocol::SessionId &id) {
    return makeSharePartner(run, border_, shared_.codeOf(run.agreement.party),
                            {*device_, delta,
                             protocol::deriveId("wavegate mix", {as_bytes(std::span(id))}), 1,
                             mostCotsOf(run.jobs)});
  }

  Border border_;
  plan::Party garbler_;
  const device::Choice *device_;
  share::JobCache shared_; // For its code alone.
  std::unique_ptr<protocol::Protocol> garbled_;
  std::map<protocol::Sizes, std::vector<SharedPart>> parts_;
  protocol::Progress progress_;
  std::optional<protocol::Run> run_;
};

/// One way to put some of a wavefront on shares.
struct Way {
  StageRange stages;
  SharedPart part;
  uint64_t tableBytesLeft; ///< Of the wavefront's other stages.
};

struct WavefrontWays {
  uint64_t tableBytes;
  std::vector<Way> ways;
};

std::set<size_t> numbersOf(StageRange stages) {
  const auto numbers = std::views::iota(stages.first, stages.first + stages.count);
  return {numbers.begin(), numbers.end()};
}

std::set<size_t> pickStages(const std::vector<WavefrontWays> &wavefronts, const Setting &setting) {
  std::set<size_t> picked;
  uint64_t tableBytes = 0;
  for (const WavefrontWays &wavefront : wavefronts) {
    const Way *best = nullptr;
    double least = garble::secondsOfTables(wavefront.tableBytes, setting);
    for (const Way &way : wavefront.ways) {
      const double seconds =
          std::max(way.part.seconds(setting), garble::secondsOfTables(way.tableBytesLeft, setting) +
                                                  way.part.secondsOnLink(setting));
      if (seconds < least) {
        least = seconds;
        best = &way;
      }
    }
    tableBytes += best != nullptr ? best->tableBytesLeft : wavefront.tableBytes;
    if (best != nullptr)
      picked.merge(numbersOf(best->stages));
  }
  return tableBytes > 0 ? picked : std::set<size_t>();
}

} // namespace

std::unique_ptr<protocol::Protocol> makeProtocol(const plan::Plan &plan,
                                                 const std::set<size_t> &sharedStages,
                                                 garble::Options garbling,
                                                 const device::Choice *device) {
  return std::make_unique<MixedProtocol>(plan, sharedStages, std::move(garbling), device);
}

StagePicker makeStagePicker(const plan::Plan &plan, const protocol::Jobs &jobs) {
  const auto volumeOf = [&](size_t job) {
    const protocol::Sizes &sizes = jobs.sizesOf(job);
    return std::accumulate(sizes.begin(), sizes.end(), 1.0,
                           [](double volume, int64_t size) { return volume * (size + 1.0); });
  };
  const garble::GarbledJob job(
      plan, jobs.sizesOf(std::ranges::max(std::views::iota(size_t{0}, jobs.count), {}, volumeOf)),
      {.tiling = {.taskScale = share::kTaskScale}});
  const auto tableBytesOf = [&](size_t first, size_t end) {
    uint64_t bytes = 0;
    for (size_t stage = first; stage < end; ++stage)
      bytes += job.stageTotals(stage).tableBytes;
    return bytes;
  };
  const share::Code code = share::assemble(plan, plan::Party::Alice);
  std::vector<WavefrontWays> wavefronts;
  for (size_t first = 0, end = 0; first < plan.stages.size(); first = end) {
    end = first + plan::wavefrontOf(plan, first).size();
    WavefrontWays &wavefront = wavefronts.emplace_back(tableBytesOf(first, end));
    for (const StageRange stages : waysToShare(plan, first))
      wavefront.ways.push_back({stages,
                                {code, job.schedule(), Border(plan, numbersOf(stages)), stages},
                                tableBytesOf(first + stages.count, end)});
  }
  return std::bind_front(pickStages, std::move(wavefronts));
}

} // namespace wavegate::mix
