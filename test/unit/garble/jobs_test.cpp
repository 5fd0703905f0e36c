#include "runtime/garble/job_cache.h"
#include "test/unit/garble/model_check.h"
#include "test/unit/plan/failure.h"

namespace wavegate::test {
namespace {

using garble::JobCache;
using garble::JobGroup;
using garble::Order;
using garble::Role;
using plan::Party;

void append(SecretBits &all, const SecretBits &more) {
  all.insert(all.end(), more.begin(), more.end());
}

JobGroup groupOf(JobCache &cache, std::span<const Point> sizes, Order order,
                 uint64_t firstGate = 0) {
  JobGroup group(firstGate, order);
  for (const Point &each : sizes)
    group.add(cache.at(each));
  return group;
}

void expectEachJobRight(const plan::Plan &plan, const std::vector<Point> &sizes,
                        const garble::Scheme &scheme, Order order) {
  JobCache cache(plan, scheme);
  const JobGroup group = groupOf(cache, sizes, order);
  plan::ByParty<SecretBits> entries;
  clear::Outputs expected;
  for (size_t i = 0; i < group.size(); ++i) {
    const SecretBits alice = randomBits(group[i].schedule().entryBitCount(Party::Alice), 2 * i);
    const SecretBits bob = randomBits(group[i].schedule().entryBitCount(Party::Bob), 2 * i + 1);
    const clear::Outputs outputs = clear::simulate(group[i].schedule(), alice, bob);
    append(entries.alice, alice);
    append(entries.bob, bob);
    append(expected.alice, outputs.alice);
    append(expected.bob, outputs.bob);
  }
  const clear::Outputs outputs = runGarbled(group, entries, makeCpuEngine, garble::kMaxBundleRows);
  EXPECT_TRUE(outputs.alice == expected.alice && outputs.bob == expected.bob);
}

TEST(JobGroup, RunsEachJobInEitherOrder) {
  for (const Order order : {Order::SideBySide, Order::OneByOne}) {
    for (const garble::Scheme &scheme :
         {garble::Scheme{}, {Party::Bob}, {Party::Alice, {3}}, {Party::Bob, {5}}}) {
      expectEachJobRight(wavefrontPlan(), {{9, 40}, {9, 40}, {0, 0}, {35, 34}, {3, 3}, {35, 34}},
                         scheme, order);
      expectEachJobRight(aheadPlan(wavefront(300, 2)), std::vector<Point>(3), scheme, order);
    }
    expectEachJobRight(singleSlotPlan(randomCircuit(3000, 3000, 9000, 5, 3)), std::vector<Point>(2),
                       {}, order);
  }
}

TEST(JobGroup, TakesTheStepsOfItsLongestJob) {
  const plan::Plan plan = wavefrontPlan(2, 3);
  JobCache cache(plan);
  const auto stepsOf = [](garble::ChunkStream &chunks) {
    size_t steps = 0;
    for (garble::Chunk chunk; chunks.next(chunk);)
      steps += chunk.steps.size();
    return steps;
  };
  for (const Order order : {Order::SideBySide, Order::OneByOne}) {
    const JobGroup group =
        groupOf(cache, std::vector<Point>{{3, 3}, {20, 20}, {7, 7}, {20, 20}}, order);
    for (const Role role : {Role::Garbler, Role::Evaluator})
      EXPECT_EQ(stepsOf(*group.chunks(kLargeChunk, role)),
                stepsOf(*group[1].chunks(kLargeChunk, role)));
  }
}

TEST(JobGroup, OneByOneHasTheSameTablesHoweverJobsAreGrouped) {
  const plan::Plan plan = wavefrontPlan();
  JobCache cache(plan, {.tiling = {4}});
  const std::vector<Point> sizes = {{9, 40}, {35, 34}, {0, 0}, {35, 34}, {2, 5}};
  const auto gatesInGroupsOf = [&](size_t count, Role role) {
    std::vector<uint64_t> gates;
    uint64_t firstGate = 0;
    for (size_t first = 0; first < sizes.size(); first += count) {
      const JobGroup group =
          groupOf(cache, std::span(sizes).subspan(first, std::min(count, sizes.size() - first)),
                  Order::OneByOne, firstGate);
      firstGate = group.endGate();
      const auto chunks = group.chunks(garble::kMaxBundleRows, role);
      for (garble::Chunk chunk; chunks->next(chunk);) {
        std::ranges::sort(chunk.strips, {}, &garble::Strip::firstRow);
        for (const garble::Strip &strip : chunk.strips)
          appendGates(group[0].code(), strip, gates);
      }
    }
    return gates;
  };
  const std::vector<uint64_t> alone = gatesInGroupsOf(1, Role::Evaluator);
  EXPECT_TRUE(gatesInGroupsOf(2, Role::Evaluator) == alone);
  EXPECT_TRUE(gatesInGroupsOf(5, Role::Garbler) == alone);
}

TEST(JobGroup, FailsWhenGateNumbersRunOut) {
  const plan::Plan plan = wavefrontPlan();
  JobCache cache(plan);
  expectFailure([&] { JobGroup(INT64_MAX - 5, Order::SideBySide).add(cache.at({3, 3})); },
                "64 bits");
}

/// Alice gives 3 bits and gets 2, and Bob gives 130 and gets 9.
TEST(GarbledJob, CostsWhatEachRoleSends) {
  plan::Plan plan{
      .inputs = {{"a", Party::Alice, unsignedType(3)}, {"b", Party::Bob, unsignedType(130)}},
      .outputs = {{"a", Party::Alice, unsignedType(2)}, {"b", Party::Bob, unsignedType(9)}}};
  plan.stores = plan::interfaceStores(plan.inputs, plan.outputs);
  // Alice's bit, and then Bob's, each with a wire that neither knows.
  plan::Circuit &circuit = plan.circuits.emplace_back(plan::Circuit{.inputCount = 2});
  const plan::Literal both =
      circuit.addGate(plan::GateKind::Xor, plan::Circuit::input(0), plan::Circuit::input(1));
  for (const uint32_t input : {0, 0, 1})
    circuit.addGate(plan::GateKind::And, both, plan::Circuit::input(input));
  plan.stages = {{.classes = {{.region = {{}}, .reads = {{0, {}, {0}}, {1, {}, {0}}}}}}};

  const plan::Cost alices = garble::GarbledJob(plan, {}).cost();
  EXPECT_EQ(alices.bytesSent.alice, 3 * 16 + 2);
  EXPECT_EQ(alices.bytesSent.bob, 2 * 16);
  EXPECT_EQ(garble::GarbledJob(plan, {}).transfers(), 130);
  EXPECT_EQ(alices.andGates, 3);
  const plan::Cost bobs = garble::GarbledJob(plan, {}, {Party::Bob}).cost();
  EXPECT_EQ(bobs.bytesSent.bob, 3 * 16 + 1);
  EXPECT_EQ(bobs.bytesSent.alice, 9 * 16);

  // Before the inputs exist, only the evaluator's bits make half gates.
  const auto halfGatesWith = [&](Party garbler) {
    return garble::GarbledJob(plan, {}, {garbler, {}, garble::Garbling::BeforeInputs})
        .totals()
        .halfGates;
  };
  EXPECT_EQ(halfGatesWith(Party::Alice), 1);
  EXPECT_EQ(halfGatesWith(Party::Bob), 2);
}

} // namespace
} // namespace wavegate::test
