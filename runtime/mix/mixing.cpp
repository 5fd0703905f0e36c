#include "runtime/mix/mixing.h"

#include "runtime/mix/large_slots.h"
#include "runtime/mix/player.h"
#include "runtime/protocol/portioned_jobs.h"

namespace wavegate::mix {
namespace {

using plan::kParties;
using plan::Party;

/// An evaluator holds a turn's tables, so a peer must not make it hold more than 1 GB.
constexpr uint64_t kMaxTurnGates = 1 << 24;

garble::Division checked(const plan::Plan &plan, const garble::Division &division) {
  const uint64_t longest = std::ranges::max(division.turnGates);
  if (longest == 0 || longest > kMaxTurnGates ||
      division.sharedStages.lower_bound(plan.stages.size()) != division.sharedStages.end())
    fail(Fault::Peer, "the peer sent a malformed choice of a protocol");
  return division;
}

class DividedProtocol final : public protocol::Protocol {
public:
  DividedProtocol(const plan::Plan &plan, const garble::Division &division, garble::Options options,
                  const device::Choice *device)
      : plan_(plan), division_(checked(plan, division)), cut_(cutLargeSlots(plan, division)),
        jobs_(cut_ ? cut_->plan : plan, cut_ ? cut_->division : division, std::move(options),
              device) {}

  std::shared_ptr<const schedule::Schedule> scheduleAt(const protocol::Sizes &sizes) override {
    const std::shared_ptr<const garble::GarbledJob> job = jobs_.anyCache().at(sizes);
    return {job, &job->schedule()};
  }

  size_t portionsAt(const protocol::Sizes &sizes) override {
    return jobs_.anyCache().needAt(sizes).portions;
  }

  plan::Cost costAt(const protocol::Sizes &sizes) override {
    return costOf({1, [&](size_t) -> const protocol::Sizes & { return sizes; }});
  }

  /// The bytes of the hand-overs and of the supplies are estimates.
  plan::Cost costOf(const protocol::Jobs &given) override {
    const protocol::PortionedJobs portioned(given, *this);
    const protocol::Jobs &jobs = portioned.jobs();
    const Pick expected = figuresOf(given).weigh(division_, {});
    plan::Cost cost{.rounds = expected.cost.rounds};
    const plan::ByParty<std::vector<size_t>> numbers = jobs_.assign(jobs);
    for (const Party garbler : kParties)
      if (!numbers[garbler].empty())
        cost += garble::costOf(jobs_.garblings[garbler]->cache, someOf(jobs, numbers[garbler]));
    SharedPart shared;
    for (size_t job = 0; job < jobs.count; ++job) {
      const SharedPart &part = jobs_.sharedAt(jobs.sizesOf(job));
      cost += {.andGates = part.andGates, .gateBytes = 2 * part.load.ands.bytes()};
      shared.append(part);
    }

    const uint64_t bytes =
        share::bytesOf(shared.load, 1) + figuresOf(given).handOverBytes(division_);
    cost += {{bytes, bytes}};
    const auto addSupply = [&](Party sender, uint64_t cots) {
      const ot::SilentBytes supply = ot::silentBytes(share::wordsFor(cots) * ot::kCotsPerWord);
      cost.bytesSent[sender] += supply.ofSender;
      cost.bytesSent[otherParty(sender)] += supply.ofReceiver;
    };
    addSupply(senderOfTriples(division_), shared.cots() - shared.crossingBits);
    for (const Party garbler : kParties) {
      if (division_.gatesOf(garbler) == 0)
        continue;
      addSupply(garbler, shared.crossingBits);
      cost.bytesSent[otherParty(garbler)] += shared.crossingBits / (division_.hasTurns() ? 16 : 8);
    }
    return cost;
  }

  double forecast(const protocol::Jobs &jobs, const protocol::Setting &setting) override {
    return figuresOf(jobs).weigh(division_, setting).seconds;
  }

  void requireRoom(const protocol::Jobs &given) override {
    const protocol::PortionedJobs portioned(given, *this);
    const protocol::Jobs &jobs = portioned.jobs();
    const plan::ByParty<std::vector<size_t>> numbers = jobs_.assign(jobs);
    // The supplies and the waiting labels, and the tables of a turn.
    constexpr double kMostBufferBytes = 600e6;
    double bytes = std::min<double>(kMostBufferBytes, costOf(given).bytes());
    double labelBytes = 0;
    for (const Party garbler : kParties) {
      if (numbers[garbler].empty())
        continue;
      garble::Options options = jobs_.garblings[garbler]->options;
      // The conductor has two bytes for each label.
      options.requireRoom = [&, whole = options.requireRoom](double own, double ownLabels) {
        whole(bytes += own + 2 * ownLabels / sizeof(Block), labelBytes += ownLabels);
      };
      garble::requireRoom(jobs_.garblings[garbler]->cache, someOf(jobs, numbers[garbler]), options);
    }
  }

  std::unique_ptr<protocol::Player> play(const protocol::Run &run) override {
    return makePlayer(run, jobs_);
  }

private:
  /// A session asks about the same jobs each time.
  const Figures &figuresOf(const protocol::Jobs &jobs) {
    const std::pair key(jobs.count, jobs.sizesOf(0));
    if (!figures_ || figuresKey_ != key)
      figures_.emplace(plan_, jobs);
    figuresKey_ = key;
    return *figures_;
  }

  const plan::Plan &plan_;
  const garble::Division division_;
  const std::optional<DividedPlan> cut_;
  DividedJobs jobs_;
  std::optional<Figures> figures_;
  std::pair<size_t, protocol::Sizes> figuresKey_;
};

} // namespace

std::unique_ptr<protocol::Protocol> makeProtocol(const plan::Plan &plan,
                                                 const garble::Division &division,
                                                 garble::Options garbling,
                                                 const device::Choice *device) {
  return std::make_unique<DividedProtocol>(plan, division, std::move(garbling), device);
}

} // namespace wavegate::mix
