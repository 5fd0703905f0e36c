#include "runtime/mix/conversion.h"
#include "test/unit/mix/random_mix.h"
#include "test/unit/plan/grid_plans.h"
#include "test/unit/protocol/deferring_engine.h"
#include "test/unit/share/known_answers.h"

#include <gmock/gmock.h>

namespace wavegate::mix {
namespace {

using namespace test;
using plan::Party;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Conversion, GivesTheKnownAnswers) {
  const nlohmann::json vectors = gateVectors();
  if (vectors.is_null())
    GTEST_SKIP() << "WAVEGATE_TEST_DATA is not set";
  const auto [sender, receiver] = firstToyCots();
  const Block offset = dealtOffset();
  const crypto::Delta delta(crypto::Delta::Stored{offset});
  for (uint8_t i = 0; i < 4; ++i) {
    const Block zero = garblersLabel(delta, sender.cots[i], i / 2, flipOf(receiver.cots[i], i % 2));
    const Block held = evaluatorsLabel(receiver.cots[i], i % 2);
    EXPECT_EQ(hexOf(as_bytes(std::span(&zero, 1))),
              vectors["zero_labels_of_shares_00_01_10_11"][i].get<std::string>());
    EXPECT_EQ(hexOf(as_bytes(std::span(&held, 1))), vectors["bob_labels"][i].get<std::string>());
  }
}

/// The longer grid has several tasks, and the wider more labels than a piece holds.
TEST(Mixing, FeedsAWavefrontFromShares) {
  const garble::EngineFactory deferring = [](const garble::Workload &work,
                                             const garble::Keys &keys) {
    return std::make_unique<DeferringEngine>(oneThreadEngine(work, keys), keys.delta != nullptr,
                                             Quirks{.drainsOften = true});
  };
  for (const GridShape &shape : {wavefront(20, 3500), wavefront(320, 330)}) {
    const plan::Plan plan = aheadPlan(shape);
    for (const Party garbler : plan::kParties) {
      BothParties both(plan,
                       mixing(garbler, {0}, garbler == Party::Bob ? deferring : oneThreadEngine),
                       SizesList(1));
      EXPECT_THAT(both.wrongJobs(), IsEmpty());
      const plan::Cost cost = both.sides.alice.protocol->costOf(both.jobs());
      const protocol::RunStats &stats = both.sides.alice.stats;
      EXPECT_NEAR(stats.total().bytes.sent, cost.bytesSent.alice, 0.05 * cost.bytesSent.alice);
      EXPECT_NEAR(stats.total().bytes.received, cost.bytesSent.bob, 0.05 * cost.bytesSent.bob);
      EXPECT_EQ(stats.work.andGates, cost.andGates);
      EXPECT_EQ(stats.work.gateBytes, cost.gateBytes);
    }
  }
}

TEST(Mixing, RunsABatchInEveryMix) {
  const plan::Plan plan = wavefrontPlan();
  ASSERT_EQ(plan.stages.size(), 2U);
  for (const std::set<size_t> &stages : {std::set<size_t>{}, {0}, {1}, {0, 1}})
    EXPECT_THAT(BothParties(plan, mixing(Party::Alice, stages),
                            SizesList{{9, 12}, {0, 0}, {30, 1}, {9, 12}})
                    .wrongJobs(),
                IsEmpty());
}

TEST(Mixing, RefusesAChangeOfProtocolInEverySlice) {
  const plan::Plan plan = aheadPlan(wavefront(5, 5));
  EXPECT_THAT(failureOf([&] { std::ignore = mixing(Party::Alice, {1})(plan); }),
              HasSubstr("malformed"));
}

TEST(Mixing, TellsThePeerOfAFailureInTheMiddle) {
  const plan::Plan plan = aheadPlan(wavefront(100, 5000));
  for (const Party party : plan::kParties) {
    BothParties both(plan, mixing(Party::Alice, {0}), SizesList(1));
    both.sides[party].progress = [](uint64_t done, uint64_t /*total*/) {
      if (done > 0)
        fail(Fault::Machine, "a private detail");
    };
    Links links = Loopback().link();
    const Failures failures = both.failures(links);
    EXPECT_THAT(failures[party == Party::Alice], HasSubstr("gave up"));
    EXPECT_EQ(failures[party == Party::Bob], "a fault of another kind");
  }
}

TEST(Figures, CountOneLargeJobAmongManySmallOnes) {
  const plan::Plan plan = wavefrontPlan();
  SizesList sizes(3000, {5, 5});
  sizes[1234] = {2000, 2000};
  const BothParties both(plan, dividing({.turnGates = {1 << 20, 1 << 20}}), sizes);
  const double gates = both.sides.alice.protocol->costOf(both.jobs()).andGates;
  EXPECT_NEAR(Figures(plan, both.jobs()).pickTurns({}).cost.andGates, gates, 0.01 * gates);
}

TEST(Figures, ShareWhatRunsAheadAndHalveTheRestOnADistantLink) {
  plan::Plan plan = aheadPlan(wavefront(3000, 3000));
  plan.stages.back().classes.pop_back(); // It shows every cell to Bob.
  plan.outputs[0].type = unsignedType(8);
  plan.stores[kGridOutput].shape.clear();
  const protocol::Sizes none;
  const Figures figures(plan, {1, [&](size_t) -> const protocol::Sizes & { return none; }});
  const device::Machine machine{.cores = 16, .threads = 8, .hasVaes = true};
  const protocol::Setting distant{{1e9, 0.1}, {machine, machine}};
  const Pick mixed = figures.pickMix(distant, Party::Bob).value();
  EXPECT_EQ(mixed.division.sharedStages, std::set<size_t>{0});
  EXPECT_EQ(mixed.division.gatesOf(Party::Alice), 0U);
  const Pick turns = figures.pickTurns(distant);
  EXPECT_EQ(turns.division.sharedStages, std::set<size_t>{0});
  EXPECT_LT(turns.seconds, 0.65 * mixed.seconds);
  EXPECT_FALSE(figures.pickMix({plan::kLoopback, {machine, machine}, true}, Party::Bob));
}

} // namespace
} // namespace wavegate::mix
