#include "runtime/share/sharing.h"

#include "runtime/protocol/portioned_jobs.h"
#include "runtime/share/job_groups.h"
#include "runtime/share/player.h"

namespace wavegate::share {
namespace {

/// TCP, TLS, the hello, the greeting, the plan and the start; the same two for the data
/// connections; the base transfers; their check; and the outputs.
constexpr uint64_t kFixedRounds = 11;
/// The supply's buffers, silent OT's own, and each strand's bundles and messages.
constexpr double kSupplyBytes = 200e6;
constexpr double kStrandBytes = 4.0 * kStrandWords * sizeof(Word);

class SharingProtocol final : public protocol::Protocol {
public:
  SharingProtocol(const plan::Plan &plan, const Options &options)
      : options_(options), cache_(plan, options.portionLabels) {}

  std::shared_ptr<const schedule::Schedule> scheduleAt(const protocol::Sizes &sizes) override {
    return cache_.at(sizes);
  }

  size_t portionsAt(const protocol::Sizes &sizes) override { return cache_.needAt(sizes).portions; }

  plan::Cost costAt(const protocol::Sizes &sizes) override {
    const JobCache::Need &need = cache_.needAt(sizes);
    const uint64_t bytes = need.ands.bytes();
    return {{bytes + (need.outputBits.bob + 7) / 8, bytes + (need.outputBits.alice + 7) / 8},
            0,
            need.totals.andGates,
            2 * bytes};
  }

  plan::Cost costOf(const protocol::Jobs &given) override {
    const protocol::PortionedJobs portioned(given, *this);
    const protocol::Jobs &jobs = portioned.jobs();
    const Whole whole = wholeOf(jobs, 1);
    plan::Cost cost{};
    for (size_t job = 0; job < jobs.count; ++job)
      cost += costAt(jobs.sizesOf(job));
    uint64_t exchanges = 0;
    for (const auto &[load, strands] : whole.loads) {
      const uint64_t padding = bytesOf(load, strands) - load.ands.bytes();
      cost += {{padding, padding}};
      exchanges += load.exchanges;
    }
    const ot::SilentBytes supply = ot::silentBytes(whole.cots);
    cost.bytesSent[options_.sender] += supply.ofSender;
    cost.bytesSent[otherParty(options_.sender)] += supply.ofReceiver;
    cost.rounds = kFixedRounds + (exchanges + 1) / 2;
    return cost;
  }

  double forecast(const protocol::Jobs &given, const protocol::Setting &setting) override {
    const protocol::PortionedJobs portioned(given, *this);
    const protocol::Jobs &jobs = portioned.jobs();
    const uint32_t threads = std::min(setting.machines.alice.threads, setting.machines.bob.threads);
    const Whole whole = wholeOf(jobs, countStrands(cache_, jobs, threads));
    const ot::SilentBytes supply = ot::silentBytes(whole.cots);
    double gates = 0;
    double cores = 0;
    plan::Cost onLink;
    onLink.bytesSent[options_.sender] = supply.ofSender;
    for (const auto &[load, strands] : whole.loads) {
      // The supply can be only a little ahead, so it may hold up a wavefront with few exchanges.
      const uint64_t cots = load.ands.supplyWords() * ot::kCotsPerWord;
      const double chain = secondsOfGates(load, strands, setting);
      const double supplying = secondsOfSupply(cots, options_.sender, setting);
      plan::Cost carried{{bytesOf(load, strands), bytesOf(load, strands)}};
      onLink += carried;
      carried.bytesSent[options_.sender] += ot::silentBytes(cots).ofSender;
      // A single strand's chain includes its bytes.
      const double carrying = strands == 1 ? 0 : carried.secondsOn(setting.link);
      gates += secondsSideBySide({chain, supplying, carrying});
      // Two parties' triples take all the cores of one machine, and exchanges stall meanwhile.
      if (setting.sharesMachine && !setting.machines.alice.usesGpu &&
          setting.link != plan::kLoopback)
        gates += std::min(chain, supplying) / 2;
      cores += secondsOfCores(load, strands, cots, setting);
    }
    return kFixedRounds * setting.link.roundTripSeconds +
           secondsToStartSupply(whole.cots, options_.sender, setting) + whole.hostSeconds +
           std::max({gates, cores, onLink.secondsOn(setting.link)});
  }

  void requireRoom(const protocol::Jobs &given) override {
    const protocol::PortionedJobs portioned(given, *this);
    const protocol::Jobs &jobs = portioned.jobs();
    const size_t strands = countStrands(cache_, jobs, options_.device->machine().threads);
    const Whole whole = wholeOf(jobs, strands);
    const double buffers = kSupplyBytes + strands * kStrandBytes;
    options_.device->requireRoom(whole.mostBytes + std::min<double>(buffers, 16 * whole.cots), 0);
  }

  std::unique_ptr<protocol::Player> play(const protocol::Run &run) override {
    return makePlayer(run, cache_, options_);
  }

private:
  /// Of all groups.
  struct Whole {
    std::vector<std::pair<Load, size_t>> loads; ///< With the strands that each has.
    uint64_t cots = 0;
    double mostBytes = 0;
    double hostSeconds = 0; ///< For moving inputs and outputs to and from their addresses.
  };

  Whole wholeOf(const protocol::Jobs &jobs, size_t strands) {
    constexpr double kSecondsForAByte = 1e-9;
    Whole whole;
    for (size_t first = 0; first < jobs.count;) {
      const GroupLayout group = layOutGroup(cache_, jobs, first, strands);
      for (size_t i = 0; i < group.wavefronts.size(); ++i)
        whole.loads.emplace_back(group.wavefronts[i], group.strandsOf(i));
      whole.cots += ot::kCotsPerWord * group.supplyWords();
      // The entries and outputs of three groups are held at a time, and are a part of their memory.
      whole.mostBytes =
          std::max(whole.mostBytes,
                   group.memoryBytes * (jobs.count > 1 && !jobs.isPortion ? 2 : 1) +
                       group.bytesBesideMemory + cache_.needAt(jobs.sizesOf(first)).bytesOfValues);
      whole.hostSeconds += kSecondsForAByte * (group.memoryBytes + group.bytesBesideMemory) /
                           std::min(strands, group.count);
      first += group.count;
    }
    return whole;
  }

  Options options_;
  JobCache cache_;
};

} // namespace

std::unique_ptr<protocol::Protocol> makeProtocol(const plan::Plan &plan, const Options &options) {
  return std::make_unique<SharingProtocol>(plan, options);
}

} // namespace wavegate::share
