// Reused memory and portions, in every protocol.
#include "test/unit/mix/random_mix.h"
#include "test/unit/plan/chain_plans.h"
#include "test/unit/protocol/deferring_engine.h"

#include <gmock/gmock.h>

namespace wavegate::mix {
namespace {

using namespace test;
using plan::Party;
using schedule::Schedule;

std::unique_ptr<garble::Engine> deferringEngine(const garble::Workload &work,
                                                const garble::Keys &keys) {
  return std::make_unique<DeferringEngine>(oneThreadEngine(work, keys), keys.delta != nullptr,
                                           Quirks{.drainsOften = true});
}

/// Garbled, on shares, mixed, in turns, and in turns with shares.
std::vector<MakeProtocol> allProtocols(const plan::Plan &chain, uint64_t portionLabels,
                                       uint32_t seed) {
  std::mt19937 random(seed);
  const garble::Options options{{plan::kParties[random() % 2], {.portionLabels = portionLabels}},
                                deferringEngine};
  std::vector<MakeProtocol> all = {
      [=](const plan::Plan &plan) { return garble::makeProtocol(plan, options); },
      [=](const plan::Plan &plan) {
        return share::makeProtocol(plan, {.device = &cpuChoice(), .portionLabels = portionLabels});
      }};
  for (const garble::Division &division : {garble::Division{randomMix(chain, random), {0, 1 << 20}},
                                           {{}, {300, 500}, 1000},
                                           {randomMix(chain, random), {500, 300}}})
    all.emplace_back([=](const plan::Plan &plan) {
      return makeProtocol(plan, division, options, &cpuChoice());
    });
  return all;
}

/// Returns in how many of the protocols the jobs had portions.
size_t expectRightInAllProtocols(const plan::Plan &plan, uint64_t portionLabels, uint32_t seed) {
  size_t portioned = 0;
  for (size_t number = 0; const MakeProtocol &make : allProtocols(plan, portionLabels, seed)) {
    SCOPED_TRACE(fmt::format("seed {}, protocol {}", seed, number++));
    BothParties both(plan, make, SizesList(2), seed);
    Links links = Loopback().link();
    const std::vector<clear::Outputs> outputs = both.run(links);
    for (size_t job = 0; job < outputs.size(); ++job) {
      PlanModel model(plan, {}, both.sides.alice.inputs[job], both.sides.bob.inputs[job]);
      EXPECT_TRUE(outputs[job].alice == model.output(Party::Alice));
      EXPECT_TRUE(outputs[job].bob == model.output(Party::Bob));
    }
    protocol::Protocol &protocol = *both.sides.alice.protocol;
    EXPECT_EQ(both.sides.alice.stats.work.gateBytes, protocol.costOf(both.jobs()).gateBytes);
    portioned += protocol.portionsAt({}) > 1;
  }
  return portioned;
}

uint32_t seedsOr(uint32_t usual) {
  const char *given = getenv("WAVEGATE_TEST_PROGRAMS");
  return given == nullptr ? usual : std::stoul(given);
}

TEST(Reuse, GivesTheModelsOutputsInTheClear) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const plan::Plan plan = randomChain(seed);
    const Schedule schedule(plan, {});
    const SecretBits alice = randomBits(schedule.inputBitCount(Party::Alice), 1);
    const SecretBits bob = randomBits(schedule.inputBitCount(Party::Bob), 2);
    const clear::Outputs outputs = clear::simulate(schedule, alice, bob);
    PlanModel model(plan, {}, alice, bob);
    EXPECT_TRUE(outputs.alice == model.output(Party::Alice)) << seed;
    EXPECT_TRUE(outputs.bob == model.output(Party::Bob)) << seed;
  }
}

TEST(Reuse, GivesTheModelsOutputsInEveryProtocol) {
  for (uint32_t seed = 0; seed < seedsOr(2); ++seed)
    EXPECT_EQ(expectRightInAllProtocols(randomChain(1000 + seed), 0, seed), 0U);
}

TEST(Reuse, KeepsTwoStoresOfALongChain) {
  constexpr int64_t kLength = 1 << 20;
  Chain chain(kLength);
  size_t last = chain.exchange(Chain::kBobsList, 1);
  for (int stage = 0; stage < 420; ++stage)
    last = chain.exchange(last, 1 << stage % 21);
  chain.map({last}, Chain::kListOutput);
  EXPECT_EQ(Schedule(chain.plan, {}).memoryLabels(), (2 * kLength + 1) * kGridBits);
}

TEST(Entries, LeaveOutWhatOnlyItsOwnerReads) {
  Chain chain(50'000);
  const size_t own =
      chain.add({}, {Chain::at(Chain::kBobsList, {plan::Affine(7)})}, Chain::kNewStore, Party::Bob);
  chain.add({}, {Chain::at(own, {})}, Chain::kNumberOutput);
  const Schedule schedule(chain.plan, {});
  EXPECT_EQ(schedule.entryBitCount(Party::Alice), 0U);
  EXPECT_EQ(schedule.entryBitCount(Party::Bob), kGridBits);
  const Schedule stored(chain.plan, {}, {}, {}, schedule::Entering::AllInputs);
  EXPECT_EQ(stored.entryBitCount(Party::Bob), 50'002 * kGridBits);
  EXPECT_EQ(stored.memoryLabels() - schedule.memoryLabels(), 150'001 * kGridBits);
}

TEST(Portions, GiveTheModelsOutputsInEveryProtocol) {
  const uint32_t seeds = seedsOr(4);
  size_t portioned = 0;
  for (uint32_t seed = 0; seed < seeds; ++seed)
    portioned += expectRightInAllProtocols(randomChain(seed), 300 + 100 * (seed % 3), seed);
  EXPECT_GE(portioned, 2 * seeds);
}

TEST(Portions, BoundTheMemoryOfAMapAndOfAReduction) {
  constexpr int64_t kLength = 30'000'000;
  for (const int64_t fanIn : {2, 3, 64}) {
    Chain chain(kLength);
    const size_t both = chain.map({Chain::kAlicesFirsts, Chain::kBobsList});
    chain.map({both}, Chain::kListOutput);
    chain.reduce(both, fanIn);
    const auto whole = std::make_shared<const Schedule>(chain.plan, Point());
    EXPECT_LT(whole->runLabels(), 2 * schedule::Tiling().portionLabels) << fanIn;
    std::array<uint64_t, 3> sums{};
    for (size_t number = 0; number < whole->portionCount(); ++number) {
      const Schedule portion(whole, number);
      sums[0] += portion.entryBitCount(Party::Bob);
      sums[1] += portion.outputBitCount(Party::Bob);
      sums[2] += portion.totals().andGates;
    }
    // No bit enters twice, which would let an evaluator give it two values.
    EXPECT_THAT(sums, testing::ElementsAre(kLength * kGridBits, kLength * kGridBits,
                                           whole->totals().andGates));
  }
}

TEST(Portions, MoveWholeEntriesAndOutputsAPartAtATime) {
  Chain chain(333);
  const size_t own = chain.map({Chain::kAlicesFirsts}, Chain::kNewStore, Party::Alice);
  const size_t mixed = chain.map({chain.exchange(own, 8), chain.exchange(Chain::kBobsList, 64)});
  chain.add({{0, 332}},
            {Chain::at(mixed, {332 - Chain::index()}), Chain::at(Chain::kBobsNumber, {})},
            Chain::kListOutput);
  chain.add({}, {Chain::at(Chain::kListOutput, {plan::Affine(300)})}, Chain::kNumberOutput);
  constexpr uint64_t kLabels = 400;
  const auto whole = std::make_shared<const Schedule>(chain.plan, Point(),
                                                      schedule::Tiling{.portionLabels = kLabels});
  ASSERT_GT(whole->portionCount(), 8U);
  for (size_t number = 0; number < whole->portionCount(); ++number) {
    EXPECT_LE(Schedule(whole, number).entryBitCount(Party::Alice), kLabels);
    EXPECT_LE(Schedule(whole, number).outputBitCount(Party::Bob), kLabels);
  }
  EXPECT_EQ(expectRightInAllProtocols(chain.plan, kLabels, 1), 5U);
}

TEST(Portions, CarryARecurrenceFromOneToTheNext) {
  constexpr int64_t kSlices = 40;
  constexpr int64_t kLanes = 10;
  Chain chain(kSlices * kLanes);
  const plan::Affine i = Chain::index();
  const plan::Affine lane = plan::Affine::variable(1);
  const std::vector<plan::Bounds> domain = {{0, kSlices - 1}, {0, kLanes - 1}};
  const size_t terms = chain.add(domain, {Chain::at(Chain::kAlicesFirsts, {i * kLanes + lane}),
                                          Chain::at(Chain::kBobsList, {i * kLanes + lane})});
  const size_t sums =
      chain.add(domain, {Chain::at(terms, {i, lane}), Chain::at(terms + 1, {i - 1, lane})});
  plan::Plan &plan = chain.plan;
  plan.stages[0].schedule = plan.stages[1].schedule = {1, 0};
  plan.stages[0].pace = plan::Pace::Ahead;
  plan.stages[1].joins = true;
  plan.stores[terms].window = 1;
  plan.stores[sums].window = 2;
  std::vector<plan::SlotClass> &classes = plan.stages[1].classes;
  classes.push_back(classes[0]);
  classes[0].region = {{kSlices - 2 - i}};
  classes[1].region = {{i - (kSlices - 1)}};
  classes[1].writes = {Chain::at(plan.stores.size(), {lane})};
  plan.stores.push_back({"ends", kGridBits, {domain[1]}});
  chain.reduce(plan.stores.size() - 1, 3);
  chain.plan.outputs[1].type.length = 0;
  chain.plan.stores[Chain::kListOutput].shape = {{0, -1}};
  plan::verify(plan);
  EXPECT_TRUE(Schedule(plan, {}, {.portionLabels = 500}).streams(1));
  EXPECT_EQ(expectRightInAllProtocols(plan, 500, 1), 5U);
}

TEST(Portions, RunBetweenWholeJobsOfABatch) {
  Chain chain(0);
  const plan::Affine length = plan::Affine::variable(0);
  plan::Plan &plan = chain.plan;
  plan.sizes = {{"N", 1000}};
  plan.inputs[1].type.length = plan.inputs[2].type.length = plan.outputs[1].type.length = length;
  plan.stores = plan::interfaceStores(plan.inputs, plan.outputs);
  const plan::Formula own = plan::Affine::variable(1);
  chain.add({{0, length - 1}},
            {Chain::at(Chain::kAlicesSeconds, {own}), Chain::at(Chain::kBobsList, {own})},
            Chain::kListOutput);
  plan.stages[0].classes[0].writes[0].position = {own};
  plan::verify(plan);
  for (const MakeProtocol &make : allProtocols(plan, 500, 1)) {
    BothParties both(plan, make, SizesList{{3}, {0}, {200}, {150}, {5}, {6}, {200}});
    EXPECT_GT(both.sides.alice.protocol->portionsAt({150}), 3U);
    EXPECT_THAT(both.wrongJobs(), testing::IsEmpty());
  }
}

} // namespace
} // namespace wavegate::mix
