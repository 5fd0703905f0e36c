#include "runtime/garble/cpu/engine.h"
#include "runtime/garble/job_group.h"
#include "runtime/protocol/messages.h"
#include "runtime/protocol/roster.h"
#include "runtime/protocol/series.h"
#include "test/unit/plan/sample_plans.h"
#include "test/unit/transport/loopback.h"

#include <gmock/gmock.h>

namespace wavegate::test {
namespace {

using plan::Party;
using Family = garble::JobCache;
using testing::HasSubstr;

/// Notes the number of every gate that it runs.
class CountingEngine final : public garble::Engine {
public:
  CountingEngine(const garble::Workload &work, const garble::Keys &keys,
                 std::vector<uint64_t> &gates)
      : code_(work.code), inner_(garble::cpu::makeEngine(work, keys, {.threads = 2})),
        gates_(gates) {}

  [[nodiscard]] const char *device() const override { return "counting"; }
  [[nodiscard]] uint64_t labelBytes() const override { return 0; }
  [[nodiscard]] size_t bufferCount() const override { return inner_->bufferCount(); }
  std::span<Block> buffer(size_t index) override { return inner_->buffer(index); }
  [[nodiscard]] size_t lookahead() const override { return 0; }
  void clearLabels(uint64_t end) override { inner_->clearLabels(end); }
  void writeLabels(std::span<const uint32_t> addresses, std::span<const Block> labels) override {
    inner_->writeLabels(addresses, labels);
  }
  void readLabels(std::span<const uint32_t> addresses, std::span<Block> labels) override {
    inner_->readLabels(addresses, labels);
  }
  void finish(size_t index) override { inner_->finish(index); }
  void start(const garble::Chunk &batch, size_t index) override {
    for (const garble::Strip &job : batch.strips)
      for (const garble::OpGroup &group :
           std::span(code_.groups).subspan(job.firstGroup, job.groupCount))
        for (uint32_t op = 0; rowsOf(group.kind) != 0 && op < group.opCount; ++op)
          for (uint32_t lane = 0; lane < job.lanes; ++lane)
            gates_.push_back(job.gate(group, op, lane));
    inner_->start(batch, index);
  }

private:
  const garble::Code &code_;
  std::unique_ptr<Engine> inner_;
  std::vector<uint64_t> &gates_;
};

/// One party of a series, with seeded inputs.
struct SeriesPlayer {
  SeriesPlayer(Party own, const plan::Plan &plan, const std::vector<Family::Sizes> &sizes)
      : party(own), family(plan),
        series{family, sizes.size(),
               [&sizes](size_t job) -> const Family::Sizes & { return sizes[job]; }} {
    series.inputOf = [this](size_t job) {
      return randomBits(family.at(series.sizesOf(job))->schedule().inputAddresses(party).size(),
                        2 * job + (party == Party::Bob));
    };
    series.deliver = [this](size_t first, std::span<const SecretBits> delivered) {
      EXPECT_EQ(first, outputs.size());
      outputs.insert(outputs.end(), delivered.begin(), delivered.end());
      ++rounds;
    };
  }

  void play(transport::Link &link) {
    const garble::Workload work = protocol::workloadOf(series);
    const auto makeEngine = [&](const garble::Keys &keys) {
      return std::make_unique<CountingEngine>(work, keys, gates);
    };
    const auto progress = [&](uint64_t done, uint64_t /*total*/) { reports.push_back(done); };
    stats = protocol::runSeries(link, {party}, series, makeEngine, {.progress = progress});
  }

  Party party;
  Family family;
  protocol::Series series;
  std::vector<SecretBits> outputs;
  size_t rounds = 0;
  std::vector<uint64_t> gates;
  std::vector<uint64_t> reports;
  protocol::RunStats stats;
};

/// More than fit in a round.
std::vector<Family::Sizes> manySmallSizes() {
  std::vector<Family::Sizes> sizes = {{0, 0}, {40, 35}, {0, 5}};
  for (int64_t job = 0; job < 4200; ++job)
    sizes.push_back({job % 2, job % 3});
  return sizes;
}

TEST(Series, GivesEachJobItsOutputAndRepeatsNoGateNumber) {
  const plan::Plan plan = wavefrontPlan(2, 3);
  const std::vector<Family::Sizes> sizes = manySmallSizes();
  SeriesPlayer alice(Party::Alice, plan, sizes);
  SeriesPlayer bob(Party::Bob, plan, sizes);
  Links links = Loopback().link();
  together([&] { alice.play(links.listening); }, [&] { bob.play(links.connecting); });

  EXPECT_GT(alice.rounds, 1);
  ASSERT_EQ(alice.outputs.size(), sizes.size());
  ASSERT_EQ(bob.outputs.size(), sizes.size());
  for (size_t job = 0; job < sizes.size(); ++job) {
    SecretBits expected = wavefrontModel(plan, alice.series.inputOf(job), bob.series.inputOf(job));
    ASSERT_EQ(alice.outputs[job], expected) << job;
    for (uint8_t &bit : expected)
      bit ^= 1;
    ASSERT_EQ(bob.outputs[job], expected) << job;
  }
  const garble::Totals totals = protocol::workloadOf(alice.series).totals;
  EXPECT_EQ(alice.gates.size(), totals.andGates);
  std::ranges::sort(alice.gates);
  EXPECT_EQ(std::ranges::adjacent_find(alice.gates), alice.gates.end());
  for (const SeriesPlayer *player : {&alice, &bob}) {
    EXPECT_TRUE(std::ranges::is_sorted(player->reports));
    EXPECT_EQ(player->reports.back(), totals.tableBytes);
  }
}

TEST(Series, RunsLargeCircuitsOneAfterAnother) {
  const plan::Plan plan = singleSlotPlan(randomCircuit(64, 200, 2200, 32, 1));
  const std::vector<Family::Sizes> sizes(3);
  SeriesPlayer alice(Party::Alice, plan, sizes);
  SeriesPlayer bob(Party::Bob, plan, sizes);
  ASSERT_GT(alice.family.at({})->code().sharedLabels, 0);
  Links links = Loopback().link();
  together([&] { alice.play(links.listening); }, [&] { bob.play(links.connecting); });
  EXPECT_EQ(alice.rounds, 1);
  for (size_t job = 0; job < sizes.size(); ++job) {
    SecretBits inputs = alice.series.inputOf(job);
    std::ranges::copy(bob.series.inputOf(job), std::back_inserter(inputs));
    std::ranges::copy(bob.outputs.at(job), std::back_inserter(alice.outputs.at(job)));
    EXPECT_EQ(alice.outputs[job], evaluateCircuit(plan.circuits[0], inputs));
  }
}

TEST(Series, AFailureBesideTheTablesKeepsItsCause) {
  const plan::Plan plan = wavefrontPlan(2, 3);
  const std::vector<Family::Sizes> sizes = manySmallSizes();
  SeriesPlayer alice(Party::Alice, plan, sizes);
  SeriesPlayer bob(Party::Bob, plan, sizes);
  bob.series.deliver = [](size_t, std::span<const SecretBits>) {
    fail(Fault::Machine, "the disk is full");
  };
  Links links = Loopback().link();
  together(
      [&] { EXPECT_THAT(failureOf([&] { alice.play(links.listening); }), HasSubstr("gave up")); },
      [&] {
        EXPECT_EQ(failureOf([&] { bob.play(links.connecting); }, Fault::Machine),
                  "the disk is full");
      });
}

TEST(Series, BobTrustsNoSizeOfARound) {
  const plan::Plan plan = wavefrontPlan(2, 3);
  const std::vector<Family::Sizes> sizes = {{1, 1}, {2, 2}};
  for (const uint32_t count : {0U, 3U, UINT32_MAX}) {
    SeriesPlayer bob(Party::Bob, plan, sizes);
    Links links = Loopback().link();
    sendPlain(links.listening, protocol::kStart,
              protocol::Start{.kind = protocol::RunKind::Series,
                              .tableBytes = protocol::workloadOf(bob.series).totals.tableBytes});
    sendPlain(links.listening, protocol::kRound, count);
    EXPECT_THAT(failureOf([&] { bob.play(links.connecting); }),
                HasSubstr("malformed size of a round"));
  }
}

TEST(Rosters, AreExchangedOrRefusedByBoth) {
  using protocol::Roster;
  const Roster alices{.token = {1}, .sizes = {2, {5, -1}}, .done = {1, 0, 0, 0, 0, 1}};
  const Roster bobs{.token = {2}, .sizes = {3, {7, 8, 9}}, .done = {0, 0, 1, 0, 0, 0}};
  Roster heard;
  const auto exchange = [&](const Roster &changed, uint32_t claimed = 2) {
    Links links = Loopback().link();
    std::string failure;
    together(
        [&] {
          failureOf([&] {
            std::ignore = exchangeRosters(links.listening,
                                          {.party = Party::Alice, .peerRecords = 3}, changed);
          });
        },
        [&] {
          failure = failureOf([&] {
            heard = exchangeRosters(links.connecting, {.party = Party::Bob, .peerRecords = claimed},
                                    bobs);
          });
        });
    return failure;
  };
  EXPECT_EQ(exchange(alices), "no failure");
  EXPECT_EQ(heard.sizes.values, alices.sizes.values);
  EXPECT_EQ(heard.done, alices.done);
  EXPECT_THAT(exchange(alices, UINT32_MAX), HasSubstr("pass the limit"));
  const auto with = [&](const std::function<void(Roster &)> &change) {
    Roster roster = alices;
    change(roster);
    return exchange(roster);
  };
  EXPECT_EQ(with([&](Roster &roster) { roster.peerToken = bobs.token; }), "no failure");
  EXPECT_THAT(with([](Roster &roster) { roster.peerToken = {3}; }), HasSubstr("the peer resumes"));
  EXPECT_THAT(with([](Roster &roster) { roster.share = {0, 2}; }), HasSubstr("ranks differ"));
  EXPECT_THAT(with([](Roster &roster) { roster.sizes.values = {1, 2, 3, 4}; }),
              HasSubstr("differ in their sizes"));
  EXPECT_THAT(with([](Roster &roster) { roster.sizes.values = {1, -2}; }), HasSubstr("malformed"));
}

} // namespace
} // namespace wavegate::test
