#include "runtime/garble/garbling.h"

#include "runtime/garble/back_end.h"
#include "runtime/garble/players.h"
#include "runtime/protocol/portioned_jobs.h"

#include <ranges>

namespace wavegate::garble {
namespace {

// Round figures from docs/performance.md, in bytes of tables a second.
constexpr double kAesNiThreadRate = 0.6e9;
constexpr double kVaesThreadRate = 1.1e9;
constexpr double kFastCacheFactor = 2;
/// A core does this much, and a thread less, since it waits for the other threads and for memory.
constexpr double kVaesCoreRate = 5e9;
constexpr double kTlsCoreRate = 1.3e9;

double secondsOnCpu(double bytes, const device::Machine &machine) {
  return bytes / machine.threads / (machine.hasVaes ? kVaesThreadRate : kAesNiThreadRate) /
         (machine.hasFastCache ? kFastCacheFactor : 1);
}

std::shared_ptr<const GarbledJob> largestOf(JobCache &cache, const protocol::Jobs &jobs) {
  const auto bytesOf = [&](size_t job) { return cache.needAt(jobs.sizesOf(job)).cost.bytes(); };
  return cache.at(
      jobs.sizesOf(std::ranges::max(std::views::iota(size_t{0}, jobs.count), {}, bytesOf)));
}

class GarblingProtocol final : public protocol::Protocol {
public:
  GarblingProtocol(const plan::Plan &plan, Options options)
      : options_(std::move(options)), cache_(plan, options_.scheme) {}

  std::shared_ptr<const schedule::Schedule> scheduleAt(const protocol::Sizes &sizes) override {
    const std::shared_ptr<const GarbledJob> job = cache_.at(sizes);
    return {job, &job->schedule()};
  }

  size_t portionsAt(const protocol::Sizes &sizes) override { return cache_.needAt(sizes).portions; }

  plan::Cost costAt(const protocol::Sizes &sizes) override { return cache_.needAt(sizes).cost; }

  plan::Cost costOf(const protocol::Jobs &jobs) override {
    return garble::costOf(cache_, protocol::PortionedJobs(jobs, *this).jobs());
  }

  double forecast(const protocol::Jobs &jobs, const protocol::Setting &setting) override {
    const plan::Cost cost = costOf(jobs);
    const bool isLive = options_.preparation == nullptr;
    double seconds =
        isLive ? std::max(cost.secondsOn(setting.link), secondsOfTables(cost.gateBytes, setting))
               : 0;
    // The chains of the other jobs run beside that of the largest.
    const double chain =
        (isLive && setting.sharesMachine ? 2 : 1) * largestOf(cache_, jobs)->chainSeconds();
    for (const device::Machine &machine : {setting.machines.alice, setting.machines.bob})
      seconds =
          std::max(seconds, machine.garblesOnGpu() ? chain : secondsOnCpu(cost.gateBytes, machine));
    // One thread packs the slices of all jobs, however narrow they are.
    constexpr double kSliceSeconds = 4e-6;
    constexpr double kBaseTransferSeconds = 0.04;
    // An input's label and address, for each party.
    const double transferSeconds = setting.machines.bob.hasFastCache ? 0.08e-6 : 0.16e-6;
    double slices = 0;
    double transfers = 0;
    double unhidden = 0;
    double portions = 0;
    // The inputs of later groups travel beside the tables before them, if there are such.
    const protocol::PortionedJobs portioned(jobs, *this);
    for (size_t job = 0, bytesBefore = 0; job < portioned.jobs().count; ++job) {
      const JobCache::Need &need = cache_.needAt(portioned.jobs().sizesOf(job));
      slices += need.slices;
      portions += need.isPortion;
      transfers += need.isPortion ? need.transfers : 0;
      unhidden += job == 0 || (need.isPortion && bytesBefore == 0) ? need.transfers : 0;
      bytesBefore = need.cost.gateBytes;
    }
    seconds = std::max(seconds + (isLive ? transferSeconds * unhidden : 0),
                       transferSeconds * transfers + portions * setting.link.roundTripSeconds);
    return std::max(seconds, slices * kSliceSeconds) + (isLive ? kBaseTransferSeconds : 0);
  }

  void requireRoom(const protocol::Jobs &jobs) override {
    garble::requireRoom(cache_, protocol::PortionedJobs(jobs, *this).jobs(), options_);
  }

  std::unique_ptr<protocol::Player> play(const protocol::Run &run) override {
    const bool garbles = run.agreement.party == options_.scheme.garbler;
    return (garbles ? makeGarbler : makeEvaluator)(run, cache_, options_);
  }

private:
  Options options_;
  JobCache cache_;
};

} // namespace

std::unique_ptr<protocol::Protocol> makeProtocol(const plan::Plan &plan, Options options) {
  return std::make_unique<GarblingProtocol>(plan, std::move(options));
}

plan::Cost costOf(JobCache &cache, const protocol::Jobs &jobs) {
  plan::Cost sum{};
  uint64_t transfers = 0;
  for (size_t job = 0; job < jobs.count; ++job) {
    const JobCache::Need &need = cache.needAt(jobs.sizesOf(job));
    sum += need.cost;
    transfers += need.transfers;
  }
  const std::shared_ptr<const GarbledJob> largest = largestOf(cache, jobs);
  return costOfRun(*largest, sum, transfers - largest->transfers());
}

void requireRoom(JobCache &cache, const protocol::Jobs &jobs, const Options &options) {
  double most = 0;
  for (size_t job = 0; job < jobs.count; ++job)
    most = std::max(most, cache.needAt(jobs.sizesOf(job)).bytesBesideLabels);
  // Two groups are open at a time, but a draft keeps the labels of all its jobs.
  const size_t held = options.draft != nullptr ? jobs.count : std::min<size_t>(jobs.count, 2);
  options.requireRoom(most * held, workloadOf(cache, jobs.count, jobs.sizesOf).memoryLabels *
                                       double{sizeof(Block)});
}

std::unique_ptr<Engine> makeEngine(const device::Choice *device, unsigned engines,
                                   const Workload &work, const Keys &keys) {
  const EngineOptions options{.threads = (device->machine().threads + engines - 1) / engines};
  if (device->machine().garblesOnCpu)
    return backEnds().back().makeEngine(work, keys, options);
  std::unique_ptr<Engine> engine;
  device->use(work.memoryLabels * double{sizeof(Block)}, [&](std::string_view name) {
    engine = std::ranges::find(backEnds(), name, &BackEnd::name)->makeEngine(work, keys, options);
  });
  return engine;
}

double secondsOfTables(double bytes, const protocol::Setting &setting) {
  double seconds = 0;
  for (const device::Machine &machine : {setting.machines.alice, setting.machines.bob}) {
    const double gates = machine.garblesOnGpu() ? 0 : secondsOnCpu(bytes, machine);
    const double ofAllCores =
        bytes / kTlsCoreRate +
        (machine.garblesOnGpu() ? 0 : bytes / (machine.hasVaes ? kVaesCoreRate : kAesNiThreadRate));
    seconds =
        std::max({seconds, gates, (setting.sharesMachine ? 2 : 1) * ofAllCores / machine.cores});
  }
  return seconds;
}

plan::Cost costOfRun(const GarbledJob &job, const plan::Cost &ofJobs, uint64_t transfersOfOthers) {
  constexpr uint64_t kFixedBytes = sizeof(Start) + sizeof(TimeSheet);
  const uint64_t transfers = job.transfers() + transfersOfOthers;
  const ot::SilentBytes bytes = ot::bytesOfTransfers(transfers);
  plan::Cost cost{{kFixedBytes, kFixedBytes},
                  kRoundsOfRun + (transfers >= ot::kLeastSilentTransfers)};
  // With the seed of the garbler's labels.
  cost.bytesSent[job.scheme().garbler] += bytes.ofSender + sizeof(Block);
  cost.bytesSent[job.scheme().evaluator()] += bytes.ofReceiver;
  return cost += ofJobs;
}

} // namespace wavegate::garble
