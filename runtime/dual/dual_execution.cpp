#include "runtime/dual/dual_execution.h"

#include "runtime/crypto/random.h"
#include "runtime/dual/equality.h"
#include "runtime/protocol/portioned_jobs.h"

namespace wavegate::dual {
namespace {

using garble::Labels;
using plan::ByParty;
using plan::kParties;
using plan::Party;

/// By the party that garbles.
using Garblings = ByParty<std::unique_ptr<protocol::Protocol>>;

/// This party's role in one execution.
struct Execution {
  Execution(const protocol::Run &whole, const protocol::Jobs &jobs, Party garbler,
            protocol::Protocol &garbling)
      : agreement{whole.agreement.party,
                  protocol::deriveId(fmt::format("wavegate execution {}", plan::keyOf(garbler)),
                                     {as_bytes(std::span(whole.agreement.id))})},
        run{whole.link, agreement, jobs, progress, stats}, player(garbling.play(run)) {}

  const protocol::Agreement agreement;
  protocol::Progress progress = [](uint64_t, uint64_t) {};
  protocol::RunStats stats;
  const protocol::Run run;
  const std::unique_ptr<protocol::Player> player;
};

struct DualGroup final : protocol::Player::JobGroup {
  [[nodiscard]] garble::OpenGroup &of(Party garbler) {
    return static_cast<garble::OpenGroup &>(*parts[garbler]);
  }

  ByParty<std::unique_ptr<JobGroup>> parts;
  SecretBits pads; ///< This party's, for Alice's outputs and then for Bob's.
};

/// The labels of Alice's outputs and then Bob's, each under the pads of both.
Labels paddedOutputs(garble::OpenGroup &group, Party garbler) {
  const bool isAlices = garbler == Party::Alice;
  Labels labels = std::move(isAlices ? group.labels.garbler : group.labels.evaluator);
  const Labels &bobs = isAlices ? group.labels.evaluator : group.labels.garbler;
  labels.insert(labels.end(), bobs.begin(), bobs.end());
  for (size_t i = 0; i < labels.size(); ++i)
    labels[i] ^= group.pads.garbler[i] ^ group.pads.evaluator[i];
  return labels;
}

class DualPlayer final : public protocol::Player {
public:
  DualPlayer(const protocol::Run &run, Garblings &garblings, Examiner &examiner)
      : run_(run), own_(run.agreement.party), peer_(otherParty(own_)), jobs_(run.jobs),
        schedules_(*garblings.alice), examiner_(examiner),
        executions_{{run, jobs_, Party::Alice, *garblings.alice},
                    {run, jobs_, Party::Bob, *garblings.bob}} {
    for (size_t job = 0; job < jobs_.count; ++job)
      for (const Party garbler : kParties)
        tableBytes_ += garblings[garbler]->costAt(jobs_.sizesOf(job)).gateBytes;
    // The execution that this party evaluates stands for both.
    executions_[peer_].progress = [this](uint64_t done, uint64_t total) {
      if (done < total)
        run_.progress(static_cast<double>(done) / total * tableBytes_, tableBytes_);
    };
  }

  [[nodiscard]] bool isPrepared() const override { return false; }

  void start() override {
    for (const Party garbler : kParties)
      executions_[garbler].player->start();
  }

  void startDevice() override {
    inBothExecutions([&](Party garbler) { executions_[garbler].player->startDevice(); });
  }

  /// A group ends where a test does.
  size_t agreeOnGroup(size_t first) override {
    jobs_.mostInAGroup =
        std::min<uint64_t>(run_.jobs.mostInAGroup, examiner_.jobsLeftInTest(nextWholeJob_));
    const size_t count = executions_.alice.player->agreeOnGroup(first);
    const bool hasLaterPortion = jobs_.isPortion && first + 1 < jobs_.count &&
                                 jobs_.isPortion(first + 1) && jobs_.sizesOf(first + 1).back() != 0;
    nextWholeJob_ += hasLaterPortion ? 0 : count;
    return count;
  }

  std::unique_ptr<JobGroup> open(size_t first, size_t count, const SecretBits &entries) override {
    size_t outputs = 0;
    for (size_t job = first; job < first + count; ++job)
      for (const Party party : kParties)
        outputs += schedules_.scheduleAt(jobs_.sizesOf(job))->outputBitCount(party);
    auto group = std::make_unique<DualGroup>();
    group->pads = crypto::randomBits(outputs);
    SecretBits bits = entries;
    bits.insert(bits.end(), group->pads.begin(), group->pads.end());
    for (const Party garbler : kParties)
      group->parts[garbler] = executions_[garbler].player->open(first, count, bits);
    return group;
  }

  void compute(JobGroup &opened) override {
    inBothExecutions([&](Party garbler) {
      const ScopedTimer timer(executions_[garbler].stats.tables.seconds);
      executions_[garbler].player->compute(static_cast<DualGroup &>(opened).of(garbler));
    });
  }

  /// No label goes back, and nothing that was evaluated can make it fail.
  SecretBits close(JobGroup &opened) override {
    auto &group = static_cast<DualGroup &>(opened);
    const size_t alices = group.of(Party::Alice).labels.garbler.size();
    ByParty<Labels> labels{paddedOutputs(group.of(Party::Alice), Party::Alice),
                           paddedOutputs(group.of(Party::Bob), Party::Bob)};
    const size_t count = group.pads.size();
    SecretVector<std::byte> sent((count + 7) / 8);
    SecretVector<std::byte> received(sent.size());
    for (size_t i = 0; i < count; ++i)
      sent[i / 8] |= std::byte{labels[own_][i].colour()} << i % 8;
    run_.link.exchange(protocol::kDecoding, sent, received);

    const crypto::Delta &delta = *group.of(own_).delta;
    SecretBits outputs;
    Examiner::Pads pads;
    for (size_t i = 0; i < count; ++i) {
      const uint8_t padded = labels[peer_][i].colour() ^ garble::bitAt(received, i);
      labels[own_][i] = delta.encode(labels[own_][i], padded);
      if ((i < alices) == (own_ == Party::Alice)) {
        outputs.push_back(padded ^ group.pads[i]);
        pads.toCheck.push_back(group.of(own_).pads.evaluator[i]);
      } else {
        pads.toSend.push_back(group.of(peer_).pads.evaluator[i]);
      }
    }
    examiner_.hear(labels, std::move(pads), delta);
    return outputs;
  }

  void finish() override {
    for (const Party garbler : kParties) {
      executions_[garbler].player->finish();
      run_.stats.addGarbling(executions_[garbler].stats);
    }
    run_.stats.work = executions_.alice.stats.work;
    run_.stats.work.gateBytes = tableBytes_;
    run_.progress(tableBytes_, tableBytes_);
  }

private:
  /// The evaluator gets the calling thread, which reports the progress.
  void inBothExecutions(const std::function<void(Party garbler)> &action) const {
    protocol::sideBySide(run_.link, std::array<std::function<void()>, 2>{[&] { action(peer_); },
                                                                         [&] { action(own_); }});
  }

  const protocol::Run &run_;
  const Party own_;
  const Party peer_;
  protocol::Jobs jobs_;
  protocol::Protocol &schedules_;
  Examiner &examiner_;
  uint64_t nextWholeJob_ = examiner_.jobsEnded();
  uint64_t tableBytes_ = 0;
  ByParty<Execution> executions_;
};

class DualProtocol final : public protocol::Protocol {
public:
  DualProtocol(const plan::Plan &plan, garble::Options options, std::optional<Examiner> *examiner)
      : examiner_(examiner) {
    if (std::ranges::any_of(plan.stages, [](const auto &stage) { return !!stage.computedBy; }))
      throw std::logic_error("dual execution cannot trust what a party computes alone");
    options.isOfDualExecution = true;
    options.requireRoom = [this, require = options.requireRoom](double bytes, double labelBytes) {
      require(2 * bytes + bytesOfPads_, 2 * labelBytes);
    };
    for (const Party garbler : kParties) {
      options.scheme.garbler = garbler;
      garblings_[garbler] = garble::makeProtocol(plan, options);
    }
  }

  std::shared_ptr<const schedule::Schedule> scheduleAt(const protocol::Sizes &sizes) override {
    return garblings_.alice->scheduleAt(sizes);
  }

  size_t portionsAt(const protocol::Sizes &sizes) override {
    return garblings_.alice->portionsAt(sizes);
  }

  /// With the transfers, whose bytes nearly follow from their number. Gates count once.
  plan::Cost costAt(const protocol::Sizes &sizes) override {
    const Wires &wires = wiresAt(sizes);
    plan::Cost cost{.andGates = garblings_.alice->costAt(sizes).andGates};
    for (const Party party : kParties) {
      plan::Cost own{.gateBytes = garblings_[party]->costAt(sizes).gateBytes};
      own.bytesSent[party] = own.gateBytes + (wires.allOutputs() + 7) / 8 +
                             sizeof(Block) * (wires.entries[party] + wires.allOutputs() +
                                              wires.outputs[otherParty(party)]);
      cost += own;
    }
    return cost;
  }

  plan::Cost costOf(const protocol::Jobs &jobs) override {
    // Those of a garbled run, a second start and its transfers, the test, and the pads.
    constexpr uint64_t kRounds = garble::kRoundsOfRun + 7;
    constexpr uint64_t kFixedBytes = 2 * (sizeof(garble::Start) + sizeof(garble::TimeSheet)) +
                                     sizeof(Block) + ot::kSetupBytesOfSender +
                                     ot::kSetupBytesOfReceiver + ot::kCheckBytesOfSender +
                                     ot::bytesOfReceiver(0) + kBytesOfEqualityTest;
    plan::Cost cost{{kFixedBytes, kFixedBytes}, kRounds};
    const protocol::PortionedJobs portioned(jobs, *this);
    for (size_t job = 0; job < portioned.jobs().count; ++job)
      cost += costAt(portioned.jobs().sizesOf(job));
    return cost;
  }

  double forecast(const protocol::Jobs &jobs, const protocol::Setting &setting) override {
    protocol::Setting halved = setting;
    for (device::Machine *machine : {&halved.machines.alice, &halved.machines.bob}) {
      machine->cores = (machine->cores + 1) / 2;
      machine->threads = (machine->threads + 1) / 2;
    }
    return std::max({costOf(jobs).secondsOn(setting.link), garblings_.alice->forecast(jobs, halved),
                     garblings_.bob->forecast(jobs, halved)});
  }

  void requireRoom(const protocol::Jobs &jobs) override {
    // A label that waits for the test, its copy in a message, and the bit.
    constexpr double kBytesForOutputBit = 2 * sizeof(Block) + 1;
    bytesOfPads_ = 0;
    for (size_t job = 0; job < jobs.count; ++job)
      bytesOfPads_ += kBytesForOutputBit * wiresAt(jobs.sizesOf(job)).allOutputs();
    bytesOfPads_ /= std::min<size_t>(jobs.count, examiner_->value().tests());
    garblings_.alice->requireRoom(jobs);
  }

  std::unique_ptr<protocol::Player> play(const protocol::Run &run) override {
    return std::make_unique<DualPlayer>(run, garblings_, examiner_->value());
  }

  [[nodiscard]] bool releasesLast() const override { return true; }

  void release(SecretBits outputs, size_t endedJobs, protocol::Release use) override {
    examiner_->value().withhold(std::move(outputs), endedJobs, std::move(use));
  }

private:
  struct Wires {
    ByParty<uint64_t> entries;
    ByParty<uint64_t> outputs;

    [[nodiscard]] uint64_t allOutputs() const { return outputs.alice + outputs.bob; }
  };

  const Wires &wiresAt(const protocol::Sizes &sizes) {
    if (const auto found = wires_.find(sizes); found != wires_.end())
      return found->second;
    const auto schedule = scheduleAt(sizes);
    return wires_[sizes] = {
               {schedule->entryBitCount(Party::Alice), schedule->entryBitCount(Party::Bob)},
               {schedule->outputBitCount(Party::Alice), schedule->outputBitCount(Party::Bob)}};
  }

  std::optional<Examiner> *examiner_;
  Garblings garblings_;
  std::map<protocol::Sizes, Wires> wires_;
  double bytesOfPads_ = 0;
};

} // namespace

std::unique_ptr<protocol::Protocol> makeProtocol(const plan::Plan &plan, garble::Options options,
                                                 std::optional<Examiner> *examiner) {
  return std::make_unique<DualProtocol>(plan, std::move(options), examiner);
}

} // namespace wavegate::dual
