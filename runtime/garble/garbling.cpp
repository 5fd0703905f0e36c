#include "runtime/garble/garbling.h"

#include "runtime/garble/players.h"

namespace wavegate::garble {
namespace {

class GarblingProtocol final : public protocol::Protocol {
public:
  GarblingProtocol(const plan::Plan &plan, Options options)
      : options_(std::move(options)), cache_(plan, options_.scheme) {}

  std::shared_ptr<const schedule::Schedule> scheduleAt(const protocol::Sizes &sizes) override {
    const std::shared_ptr<const GarbledJob> job = cache_.at(sizes);
    return {job, &job->schedule()};
  }

  Estimate estimateAt(const protocol::Sizes &sizes) override {
    const auto &need = cache_.needAt(sizes);
    return {need.cost, need.tableBytes, need.slots};
  }

  device::Load loadAt(const protocol::Sizes &sizes) override { return cache_.at(sizes)->load(); }

  void requireRoom(const protocol::Jobs &jobs) override {
    double most = 0;
    for (size_t job = 0; job < jobs.count; ++job)
      most = std::max(most, cache_.needAt(jobs.sizesOf(job)).bytesBesideLabels);
    // Two groups are open at a time, but a draft keeps the labels of all its jobs.
    const size_t held = options_.draft != nullptr ? jobs.count : std::min<size_t>(jobs.count, 2);
    options_.requireRoom(most * held, workloadOf(cache_, jobs.count, jobs.sizesOf).memoryLabels);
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

plan::Cost costOfRun(const GarbledJob &job) {
  // TCP, TLS, the hello, the greeting, the plan, the start, the transfers and the outputs.
  constexpr uint64_t kRounds = 8;
  constexpr uint64_t kFixedBytes = sizeof(Start) + sizeof(TimeSheet);
  const plan::Party garbler = job.scheme().garbler;
  plan::Cost cost{{kFixedBytes, kFixedBytes}, kRounds};
  if (job.cost().bytesSent[otherParty(garbler)] >
      sizeof(Block) * job.schedule().outputAddresses(garbler).size()) {
    cost.bytesSent[garbler] += ot::kSetupBytesOfSender;
    cost.bytesSent[otherParty(garbler)] += ot::kSetupBytesOfReceiver;
  }
  return cost += job.cost();
}

} // namespace wavegate::garble
