#include "runtime/crypto/delta.h"
#include "runtime/garble/start.h"
#include "runtime/transport/stream.h"
#include "test/unit/plan/sample_plans.h"
#include "test/unit/protocol/deferring_engine.h"
#include "test/unit/protocol/failures.h"
#include "test/unit/protocol/one_party.h"

#include <gmock/gmock.h>

#include <set>

namespace wavegate::protocol {
namespace {

using namespace test;
using plan::Party;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using transport::Link;
using transport::Stream;

/// Both parties of one plan, with seeded inputs.
struct Job {
  struct Player : OneParty {
    explicit Player(Party own) : party(own) {}
    Party party;
  };

  explicit Job(plan::Plan given, const std::vector<int64_t> &sizes = {})
      : plan(std::move(given)), garbled(plan, sizes) {
    for (Player *player : {&alice, &bob}) {
      player->input = randomBits(garbled.schedule().inputAddresses(player->party).size(),
                                 player == &alice ? 1 : 2);
      player->sizes = sizes;
    }
  }

  static void defer(Player &player, const Quirks &quirks) {
    player.options.makeEngine = [quirks, inner = player.options.makeEngine](
                                    const garble::Workload &work, const garble::Keys &keys) {
      return std::make_unique<DeferringEngine>(inner(work, keys), keys.delta != nullptr, quirks);
    };
  }

  void play(Link &link, Player &player) const { player.play(link, {player.party}, plan); }
  void playAlice() { play(links.listening, alice); }
  void playBob() { play(links.connecting, bob); }
  Failures run() {
    return failuresOf([&] { playAlice(); }, [&] { playBob(); });
  }

  void expectWavefrontResult() {
    ASSERT_THAT(run(), Each("no failure"));
    SecretBits expected = wavefrontModel(plan, alice.input, bob.input);
    EXPECT_EQ(alice.output, expected);
    for (uint8_t &bit : expected)
      bit ^= 1;
    EXPECT_EQ(bob.output, expected);
  }

  void expectSingleSlotResult() {
    ASSERT_THAT(run(), Each("no failure"));
    SecretBits inputs = alice.input;
    inputs.insert(inputs.end(), bob.input.begin(), bob.input.end());
    const SecretBits outputs = evaluateCircuit(plan.circuits[0], inputs);
    const auto middle = outputs.begin() + outputs.size() / 2;
    EXPECT_EQ(alice.output, SecretBits(outputs.begin(), middle));
    EXPECT_EQ(bob.output, SecretBits(middle, outputs.end()));
  }

  const plan::Plan plan;
  const garble::GarbledJob garbled;
  Links links = Loopback().link();
  Player alice{Party::Alice};
  Player bob{Party::Bob};
};

/// Enough tables to go round a ring of small buffers several times.
Job longJob() { return Job(wavefrontPlan(8, 10), {70, 90}); }

TEST(SingleRun, GivesEachPartyItsOutputAtOddSizes) {
  for (const uint32_t inputs : {2, 54, 122, 123, 40'000})
    Job(singleSlotPlan(randomCircuit(inputs, 27, 40, 6, inputs))).expectSingleSlotResult();
  for (const auto &[n, m] : {std::pair{0, 0}, {0, 5}, {5, 0}, {31, 33}})
    Job(wavefrontPlan(), {n, m}).expectWavefrontResult();
}

TEST(SingleRun, BobCanGarble) {
  Job job(wavefrontPlan(), {31, 33});
  job.alice.options.scheme.garbler = Party::Bob;
  job.bob.options.scheme.garbler = Party::Bob;
  job.expectWavefrontResult();
  EXPECT_GT(job.bob.stats.total().bytes.sent, job.bob.stats.work.gateBytes);
  EXPECT_LT(job.alice.stats.total().bytes.sent, job.bob.stats.work.gateBytes / 10);
  job.bob.options.scheme.garbler = Party::Alice;
  EXPECT_THAT(job.run(), Each(HasSubstr("the garblers differ")));
}

TEST(SingleRun, WorksWithNoTables) {
  plan::Circuit circuit{.inputCount = 2};
  const plan::Literal sum =
      circuit.addGate(plan::GateKind::Xor, plan::Circuit::input(0), plan::Circuit::input(1));
  circuit.outputs = {sum, ~sum};
  Job job(singleSlotPlan(circuit));
  int reports = 0;
  job.bob.progress = [&](uint64_t, uint64_t total) { reports += total == 0; };
  job.expectSingleSlotResult();
  EXPECT_EQ(job.alice.stats.streams, 0);
  EXPECT_GT(reports, 0);
}

TEST(SingleRun, PartiesMayHaveAnyRings) {
  Job job = longJob();
  const Job::Player alice = job.alice;
  const Job::Player bob = job.bob;
  const Quirks single{.buffers = 1, .lookahead = 0};
  const Quirks deep{.buffers = 4, .rows = 100'001, .lookahead = 3};
  for (const auto &[alices, bobs] : {std::pair{single, deep}, {deep, single}, {{}, {}}}) {
    job.alice = alice;
    job.bob = bob;
    Job::defer(job.alice, alices);
    Job::defer(job.bob, bobs);
    job.bob.options.streams = 3;
    job.expectWavefrontResult();
    EXPECT_EQ(job.alice.stats.streams, 3);
    std::swap(job.links.listening, job.links.connecting);
  }
}

TEST(SingleRun, ReportsProgressAndFigures) {
  Job job = longJob();
  const uint64_t tableBytes = 32 * 80 * 71 * 91 - 16 * job.garbled.totals().halfGates;
  std::array<std::vector<uint64_t>, 2> reports;
  for (Job::Player *player : {&job.alice, &job.bob}) {
    Job::defer(*player, {});
    player->progress = [&, player](uint64_t done, uint64_t total) {
      EXPECT_EQ(total, job.garbled.totals().tableBytes);
      reports[player == &job.bob].push_back(done);
    };
  }
  ASSERT_THAT(job.run(), Each("no failure"));
  const RunStats &alice = job.alice.stats;
  const RunStats &bob = job.bob.stats;
  for (const std::vector<uint64_t> &done : reports) {
    ASSERT_GT(done.size(), 10);
    EXPECT_TRUE(std::is_sorted(done.begin(), done.end()));
    EXPECT_EQ(done.back(), alice.work.gateBytes);
  }
  EXPECT_EQ(alice.work.gateBytes, tableBytes);
  EXPECT_EQ(alice.work.andGates, 80 * 71 * 91);
  EXPECT_EQ(alice.total().bytes.sent, bob.total().bytes.received);
  EXPECT_EQ(bob.total().bytes.sent, alice.total().bytes.received);
  EXPECT_THAT(alice.total().bytes.sent,
              AllOf(testing::Gt(tableBytes), testing::Lt(tableBytes + 20'000)));
  EXPECT_GT(bob.parts.waitingForEngine, 0);
  EXPECT_LE(bob.parts.waitingForEngine + bob.parts.waitingForLink, bob.tables.seconds);
}

TEST(SingleRun, EachHasFreshKeysAndTrafficThatIgnoresTheInputs) {
  Job job(wavefrontPlan(), {9, 7});
  std::vector<uint64_t> salts;
  std::vector<uint64_t> offsets;
  job.alice.options.makeEngine = [&, inner = job.alice.options.makeEngine](
                                     const garble::Workload &work, const garble::Keys &keys) {
    salts.push_back(keys.salt.high);
    offsets.push_back(keys.delta->exposeToGarble().high);
    return inner(work, keys);
  };
  job.expectWavefrontResult();
  const RunStats first = job.bob.stats;
  job.alice.input.assign(job.alice.input.size(), 0);
  job.bob.input.assign(job.bob.input.size(), 1);
  job.expectWavefrontResult();
  EXPECT_NE(salts.at(0), salts.at(1));
  EXPECT_NE(offsets.at(0), offsets.at(1));
  EXPECT_EQ(job.bob.stats.total().bytes.sent, first.total().bytes.sent);
  EXPECT_EQ(job.bob.stats.total().bytes.received, first.total().bytes.received);
}

/// Each party first puts its input through a circuit of its own, and the slot reads the results.
plan::Plan ownWorkPlan(uint32_t bits) {
  plan::Plan plan = singleSlotPlan(mixingCircuit(2 * bits, 16, 30, 3, 1));
  for (const Party party : {Party::Alice, Party::Bob}) {
    const size_t input = party == Party::Bob;
    const plan::Access derived{plan.stores.size(), {}, lowBits(bits)};
    plan.stores.push_back({.name = "derived", .bits = bits, .knownBy = party});
    plan.stages.back().classes[0].reads[input] = derived;
    plan.stages.insert(plan.stages.begin(), {.name = "own",
                                             .classes = {{.name = "slot",
                                                          .region = {{}},
                                                          .circuit = plan.circuits.size(),
                                                          .reads = {{input, {}, lowBits(bits)}},
                                                          .writes = {derived}}},
                                             .computedBy = party});
    plan.circuits.push_back(mixingCircuit(bits, bits, 50, 4, 2 + input));
  }
  plan::verify(plan);
  return plan;
}

TEST(SingleRun, WorkDoneAloneSendsNoTablesAndTheSameBytesForAnyInput) {
  constexpr uint32_t kBits = 40;
  Job job(ownWorkPlan(kBits));
  std::set<std::pair<uint64_t, uint64_t>> traffic;
  for (const SecretBits &input :
       {SecretBits(kBits, 0), SecretBits(kBits, 1), randomBits(kBits, 3)}) {
    job.alice.input = job.bob.input = input;
    ASSERT_THAT(job.run(), Each("no failure"));
    SecretBits derived = evaluateCircuit(job.plan.circuits[1], input);
    std::ranges::copy(evaluateCircuit(job.plan.circuits[2], input), std::back_inserter(derived));
    SecretBits outputs = job.alice.output;
    std::ranges::copy(job.bob.output, std::back_inserter(outputs));
    EXPECT_EQ(outputs, evaluateCircuit(job.plan.circuits[0], derived));
    const RunStats &stats = job.bob.stats;
    EXPECT_EQ(stats.work.andGates, job.plan.circuits[0].andCount());
    traffic.emplace(stats.total().bytes.sent, stats.total().bytes.received);
  }
  EXPECT_EQ(traffic.size(), 1);
}

TEST(SingleRun, AliceCatchesAForgedOutputLabel) {
  Job job(wavefrontPlan(), {3, 3});
  Job::defer(job.bob, {.forgesLabels = true});
  const Failures failures = job.run();
  EXPECT_THAT(failures[0], HasSubstr("not genuine"));
  EXPECT_THAT(failures[1], HasSubstr("the peer gave up"));
}

/// Keeps the labels that a party reads out of its engine.
class RecordingEngine : public DeferringEngine {
public:
  RecordingEngine(std::unique_ptr<Engine> inner, const garble::Keys &keys,
                  std::map<uint32_t, Block> &labels)
      : DeferringEngine(std::move(inner), keys.delta != nullptr, {}), labels_(labels) {}
  void readLabels(std::span<const uint32_t> addresses, std::span<Block> labels) override {
    DeferringEngine::readLabels(addresses, labels);
    for (size_t i = 0; i < labels.size(); ++i)
      labels_[addresses[i]] = labels[i];
  }

private:
  std::map<uint32_t, Block> &labels_;
};

TEST(SingleRun, NoPartyIsSentTheDecodingOfTheOthersOutput) {
  Job job(singleSlotPlan(randomCircuit(20, 2 * 61, 130, 3, 5)));
  std::array<std::map<uint32_t, Block>, 2> labels;
  for (Job::Player *player : {&job.alice, &job.bob})
    player->options.makeEngine = [&, inner = player->options.makeEngine](
                                     const garble::Workload &work, const garble::Keys &keys) {
      return std::make_unique<RecordingEngine>(inner(work, keys), keys,
                                               labels[keys.delta == nullptr]);
    };

  // Each party has a link to this test, which passes on and keeps all that they send.
  Links far = Loopback().link();
  std::future<void> parties; // Outlives the links, whose closing ends time sheets.
  Link toAlice = std::exchange(job.links.connecting, std::move(far.connecting));
  Link toBob = std::move(far.listening);
  const auto pass = [](Link &from, Link &to, MessageType type) {
    auto message = from.receive(type, transport::kMaxMessageBytes);
    to.send(type, message);
    return message;
  };
  parties = std::async(std::launch::async, [&] { job.expectSingleSlotResult(); });
  pass(toAlice, toBob, kStart);
  pass(toBob, toAlice, kStart);
  std::vector<std::byte> tables(job.garbled.totals().tableBytes);
  Stream in(toAlice, Stream::Direction::Receive, 1, tables.size());
  Stream out(toBob, Stream::Direction::Send, 1, tables.size());
  pass(toBob, toAlice, kTransfer);
  for (size_t points = 0; points < 256;)
    points += pass(toAlice, toBob, kTransfer).size() / 32;
  pass(toBob, toAlice, kTransfer);
  EXPECT_EQ(pass(toAlice, toBob, kTransfer).size(), sizeof(Block));
  pass(toBob, toAlice, kTransfer);
  EXPECT_EQ(pass(toAlice, toBob, kInputLabels).size(), sizeof(Block));
  in.wait(in.post(tables));
  out.post(tables);
  const auto decoding = pass(toAlice, toBob, kDecoding);
  const auto returned = pass(toBob, toAlice, kOutputLabels);
  pass(toBob, toAlice, kTimeSheet);
  pass(toAlice, toBob, kTimeSheet);
  parties.get();

  SecretVector<std::byte> bobsDecoding(8);
  SecretVector<std::byte> alicesLabels;
  for (size_t i = 0; i < 61; ++i) {
    const Block zero = labels[0].at(job.garbled.schedule().outputAddresses(Party::Bob)[i]);
    bobsDecoding[i / 8] |= std::byte{zero.colour()} << i % 8;
    const auto label = as_bytes(
        std::span(&labels[1].at(job.garbled.schedule().outputAddresses(Party::Alice)[i]), 1));
    alicesLabels.insert(alicesLabels.end(), label.begin(), label.end());
  }
  EXPECT_EQ(decoding, bobsDecoding);
  EXPECT_EQ(returned, alicesLabels);
  EXPECT_EQ(toAlice.traffic().received, job.alice.stats.total().bytes.sent);
  EXPECT_EQ(toBob.traffic().received, job.bob.stats.total().bytes.sent);
}

TEST(FailedRun, ThePeerLearnsOnlyTheKindOfFault) {
  for (const bool aliceFails : {true, false}) {
    for (const bool atStart : {true, false}) {
      Job job = longJob();
      Job::Player &failing = aliceFails ? job.alice : job.bob;
      Job::defer(failing, {.failsAtChunk = 5});
      if (atStart)
        failing.options.makeEngine = [](const garble::Workload &,
                                        const garble::Keys &) -> std::unique_ptr<garble::Engine> {
          fail(Fault::Machine, "a private detail of the machine");
        };
      const Failures failures = job.run();
      EXPECT_EQ(failures[aliceFails ? 0 : 1], "a fault of another kind");
      EXPECT_EQ(failures[aliceFails ? 1 : 0],
                "the peer gave up: its machine failed (GPU, memory or disk)");
    }
  }
}

TEST(FailedRun, ProgressCanStopIt) {
  Job job = longJob();
  job.bob.progress = [&](uint64_t done, uint64_t) {
    if (done > 0) {
      job.links.connecting.giveUp(transport::Reason::Interrupted);
      fail(Fault::Peer, "stopped");
    }
  };
  EXPECT_EQ(job.run(), (Failures{"the peer gave up: it was interrupted", "stopped"}));
}

TEST(FailedRun, AnInputOfTheWrongLengthIsNeverUsed) {
  Job job(wavefrontPlan(), {3, 3});
  job.alice.input.pop_back();
  EXPECT_EQ(job.run()[1], "the peer gave up: its input is not valid");
  EXPECT_EQ(job.links.listening.traffic().sent, sizeof(garble::Start));
}

TEST(FailedRun, DifferentSchedulesAreRefusedAndDoNotHang) {
  Job job(wavefrontPlan(), {3, 3});
  Job other(wavefrontPlan(), {4, 3});
  EXPECT_THAT(
      failuresOf([&] { job.playAlice(); }, [&] { other.play(job.links.connecting, other.bob); }),
      Each(HasSubstr("a different run")));
}

} // namespace
} // namespace wavegate::protocol
