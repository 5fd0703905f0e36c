#include "runtime/mix/large_slots.h"
#include "test/unit/mix/random_mix.h"
#include "test/unit/plan/grid_plans.h"
#include "test/unit/protocol/deferring_engine.h"

#include <gmock/gmock.h>

namespace wavegate::mix {
namespace {

using namespace test;
using garble::Division;
using plan::Party;
using testing::HasSubstr;
using testing::IsEmpty;

std::unique_ptr<garble::Engine> lateEngine(const garble::Workload &work, const garble::Keys &keys) {
  return std::make_unique<DeferringEngine>(oneThreadEngine(work, keys), keys.delta != nullptr,
                                           Quirks{.drainsOften = true});
}

TEST(Turns, RunARecurrenceInTurnsOfEveryLength) {
  const plan::Plan plan = wavefrontPlan();
  for (const uint64_t gates : {1, 7, 100, 1000, 1'000'000}) {
    BothParties both(
        plan,
        dividing({.turnGates = {gates, 2 * gates}}, gates % 2 != 0 ? lateEngine : oneThreadEngine),
        SizesList{{12, 15}});
    Links links = Loopback().link();
    EXPECT_EQ(both.run(links)[0].alice,
              wavefrontModel(plan, both.sides.alice.inputs[0], both.sides.bob.inputs[0]))
        << gates;
  }
}

TEST(Turns, FeedBothGarblersFromShares) {
  for (const GridShape &shape : {wavefront(5, 9000), wavefront(320, 330)}) {
    const plan::Plan plan = aheadPlan(shape);
    for (const std::set<size_t> &stages : {std::set<size_t>{0}, {}})
      EXPECT_THAT(BothParties(plan, dividing({stages, {30'000, 50'000}}), SizesList(2)).wrongJobs(),
                  IsEmpty());
  }
}

TEST(Turns, DivideTheTablesAsAsked) {
  const std::vector<std::pair<plan::Plan, SizesList>> runs = {
      {wavefrontPlan(16, 6), {{150, 160}}},
      {wavefrontPlan(16, 6), SizesList(120, {14, 15})},
      {singleSlotPlan(randomCircuit(200, 100, 100, 12'000, 1)), SizesList(1)}};
  for (const auto &[plan, sizes] : runs) {
    BothParties both(plan, dividing({{}, {180'000, 60'000}, 100'000}), sizes);
    EXPECT_THAT(both.wrongJobs(), IsEmpty());
    const plan::Cost cost = both.sides.alice.protocol->costOf(both.jobs());
    const protocol::RunStats &stats = both.sides.alice.stats;
    EXPECT_NEAR(stats.total().bytes.sent, 0.75 * cost.gateBytes, 0.07 * cost.gateBytes);
    EXPECT_NEAR(stats.total().bytes.received, 0.25 * cost.gateBytes, 0.07 * cost.gateBytes);
    EXPECT_NEAR(stats.total().bytes.sent, cost.bytesSent.alice, 0.03 * cost.gateBytes);
    EXPECT_EQ(stats.work.andGates, cost.andGates);
    EXPECT_EQ(stats.work.gateBytes, cost.gateBytes);
  }
}

TEST(Turns, RunABatchOfWholeJobsAndCutOnes) {
  const plan::Plan plan = wavefrontPlan();
  const SizesList sizes = {{3, 4}, {0, 0}, {5, 5}, {40, 50}, {2, 9}, {60, 30}, {50, 50}, {1, 1}};
  for (const uint32_t most : {1U, 100U}) {
    BothParties both(plan, dividing({{}, {2000, 3000}, 5000}), sizes);
    both.mostInAGroup = most;
    EXPECT_THAT(both.wrongJobs(), IsEmpty());
  }
}

TEST(LargeSlots, AreCutIntoAValidPlanOfTheSameMeaning) {
  for (const uint32_t seed : {1, 2, 3}) {
    const plan::Plan plan = singleSlotPlan(randomCircuit(60, 40, 5 * seed, 50, seed));
    const DividedPlan cut = cutLargeSlots(plan, {.turnGates = {9, 9}}).value();
    plan::verify(cut.plan);
    EXPECT_GT(cut.plan.stages.size(), 8U);
    const SecretBits alice = randomBits(30, seed);
    const SecretBits bob = randomBits(30, seed + 9);
    const clear::Outputs whole = clear::simulate({plan, {}}, alice, bob);
    const clear::Outputs pieces = clear::simulate({cut.plan, {}}, alice, bob);
    EXPECT_EQ(pieces.alice, whole.alice);
    EXPECT_EQ(pieces.bob, whole.bob);
  }
}

TEST(Turns, RefuseADivisionThatOnlyAPeerCouldHaveChosen) {
  const plan::Plan plan = wavefrontPlan();
  for (const Division &division :
       {Division{}, {.turnGates = {1, UINT64_MAX}}, {{plan.stages.size()}, {1, 1}}})
    EXPECT_THAT(failureOf([&] { std::ignore = dividing(division)(plan); }), HasSubstr("malformed"));
  BothParties both(plan, dividing({.turnGates = {50, 50}}), SizesList{{9, 9}});
  both.sides.bob.protocol = dividing({.turnGates = {50, 51}})(plan);
  Links links = Loopback().link();
  EXPECT_THAT(both.failures(links), testing::Each(HasSubstr("in another way")));
}

TEST(Turns, TellThePeerOfAFailureInEitherEngine) {
  const plan::Plan plan = aheadPlan(wavefront(40, 400));
  for (const bool garbles : {false, true}) {
    const Division division{{0}, {5000, 5000}};
    BothParties both(plan, dividing(division), SizesList(1));
    both.sides.bob.protocol = dividing(division, [&](const auto &work, const garble::Keys &keys) {
      const bool fails = (keys.delta != nullptr) == garbles;
      return std::make_unique<DeferringEngine>(
          oneThreadEngine(work, keys), keys.delta != nullptr,
          Quirks{.failsAtChunk = fails ? 3 : SIZE_MAX, .drainsOften = true});
    })(plan);
    Links links = Loopback().link();
    const Failures failures = both.failures(links);
    EXPECT_THAT(failures[0], HasSubstr("gave up"));
    EXPECT_EQ(failures[1], "a fault of another kind");
  }
}

} // namespace
} // namespace wavegate::mix
