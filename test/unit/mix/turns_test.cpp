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

constexpr uint32_t kChainInputs = 400;

/// A slot for each circuit, which reads the inputs and all that the slots before it have written.
plan::Plan chainPlan(const std::vector<plan::Circuit> &circuits) {
  plan::Plan plan =
      singleSlotPlan({.inputCount = kChainInputs, .outputs = circuits.back().outputs});
  plan.circuits = circuits;
  plan::Stage last = plan.stages[0];
  plan.stages.clear();
  for (plan::SlotClass &slot = last.classes[0]; slot.circuit + 1 < circuits.size();
       ++slot.circuit) {
    const uint32_t bits = circuits[slot.circuit].outputs.size();
    const plan::Access own{plan.stores.size(), {}, lowBits(bits)};
    plan.stores.push_back({"between", bits});
    plan.stages.emplace_back(last).classes[0].writes = {own};
    slot.reads.push_back(own);
  }
  plan.stages.push_back(last);
  plan::verify(plan);
  return plan;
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

TEST(Turns, PassOnABitThatSharesHaveReadToo) {
  const plan::Plan plan = chainPlan({randomCircuit(kChainInputs, 400, 400, 5, 1),
                                     mixingCircuit(kChainInputs + 400, 8, 100, 2, 2),
                                     mixingCircuit(kChainInputs + 408, 40, 400, 5, 3)});
  EXPECT_THAT(BothParties(plan, dividing({{1}, {9000, 9000}}), SizesList(1)).wrongJobs(),
              IsEmpty());
}

/// In one garbling, the colour of such a copy would show its value, and its ANDs would be halves.
TEST(Turns, TakeNoCopyOfAnInputForAKnownOperand) {
  plan::Circuit copy = randomCircuit(kChainInputs, 0, 400, 5, 1);
  for (uint32_t bit = 0; bit < kChainInputs; ++bit)
    copy.outputs.push_back(plan::Circuit::input(bit));
  const plan::Plan plan = chainPlan({copy, mixingCircuit(2 * kChainInputs, 40, 400, 5, 2)});
  EXPECT_THAT(BothParties(plan, dividing({{}, {9000, 9000}}), SizesList(1)).wrongJobs(), IsEmpty());
}

TEST(Turns, RunJobsInWhichAPartyOrBothGarbleNothing) {
  for (const uint32_t ands : {0, 1}) {
    const plan::Plan plan = singleSlotPlan(mixingCircuit(20, 6, 1, ands, 1));
    for (const Division &division : {Division{{}, {1, 1}},
                                     {{}, {1, 1 << 24}},
                                     {{}, {1 << 24, 1}},
                                     {{0}, {1, 1}},
                                     {{}, {1, 1}, UINT64_MAX},
                                     {{}, {0, 1}}})
      for (const size_t jobs : {1, 3})
        EXPECT_THAT(BothParties(plan, dividing(division), SizesList(jobs)).wrongJobs(), IsEmpty());
  }
}

TEST(Turns, AreFewWhateverThePeerAsks) {
  const plan::Plan plan = wavefrontPlan();
  const schedule::Schedule schedule(plan, {2000, 2000});
  const Division division{.turnGates = {1, 1}};
  garble::StretchWalker walker(schedule, division, Party::Alice);
  uint64_t turns = 0;
  while (walker.next())
    turns = walker.stretch();
  EXPECT_THAT(turns, testing::AllOf(testing::Gt(5000U), testing::Lt(10'000U)));
}

TEST(Turns, AreLongEnoughForTheOneLargeJobOfABatch) {
  const plan::Plan plan = wavefrontPlan();
  for (const size_t count : {12, 100}) {
    SizesList sizes(count, {1, 1});
    sizes[1] = {2000, 2000};
    const Figures figures(plan, {count, [&](size_t job) -> const auto & { return sizes[job]; }});
    EXPECT_GT(figures.pickTurns({{1e9, 0.01}}).division.gatesOf(Party::Bob), 1'000'000U);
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
