#include "runtime/share/job_groups.h"
#include "test/unit/plan/grid_plans.h"
#include "test/unit/share/both_parties.h"

#include <gmock/gmock.h>

namespace wavegate::share {
namespace {

using namespace test;
using plan::Party;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Sharing, RunsARecurrenceAsItsModelDoes) {
  const plan::Plan plan = wavefrontPlan();
  for (const Party sender : plan::kParties) {
    BothParties both(plan, sharing(sender), SizesList{{70, 45}});
    Links links = Loopback().link();
    EXPECT_EQ(both.run(links)[0].alice,
              wavefrontModel(plan, both.sides.alice.inputs[0], both.sides.bob.inputs[0]));
  }
}

TEST(Sharing, RunsALargeCircuitOnOneLane) {
  const plan::Plan plan = singleSlotPlan(randomCircuit(200, 100, 3000, 30, 1));
  EXPECT_THAT(BothParties(plan, sharing(), SizesList(1)).wrongJobs(), IsEmpty());
}

TEST(Sharing, RunsGridsOfEveryShapeInAnyMemory) {
  const std::vector<GridShape> shapes = {
      wavefront(30, 40),
      wavefront(2, 1500),
      {{{0, 9}, {0, 5000}}, {1, 0}, {{-1, -1}, {-1, 1}, {-2, 0}}, 3},
      {{{-3, 6}, {0, 7}}, {3, 1}, {{-1, 2}, {0, -1}}, 2},
      {{{0, 4}, {0, 5}, {0, 6}}, {1, 1, 1}, {{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}}, 2}};
  for (const GridShape &shape : shapes)
    for (const plan::Plan &plan : {gridPlan(shape), aheadPlan(shape)})
      for (const uint64_t words : {kStrandWords, uint64_t{300}})
        EXPECT_THAT(BothParties(plan, sharing(Party::Alice, words), SizesList(2)).wrongJobs(),
                    IsEmpty())
            << "shape " << &shape - shapes.data() << ", " << words << " words";
}

TEST(Sharing, RunsJobsOfManySizesSideBySide) {
  const plan::Plan plan = wavefrontPlan(16, 3);
  std::mt19937 random(1);
  SizesList sizes = {{0, 0}, {0, 9}};
  while (sizes.size() < 700)
    sizes.push_back({14, static_cast<int64_t>(10 + random() % 12)});
  for (const uint32_t most : {1U << 16, 450U}) {
    BothParties both(plan, sharing(), sizes);
    both.mostInAGroup = most;
    EXPECT_THAT(both.wrongJobs(), IsEmpty());
    EXPECT_GT(both.sides.alice.stats.streams, 1U) << "strands";
  }
}

/// A wide map of two classes, which meet at a diagonal, after a narrow stage that has ANDs too.
plan::Plan wideMapPlan() {
  plan::Plan plan = gridPlan({{{0, 310}, {0, 210}}, {0, 0}, {}, 0, 20, 6});
  plan::Stage wide = plan.stages[0];
  plan::Stage show = wide;
  show.name = "show";
  show.classes = {wide.classes[1]};
  show.classes[0].lag = 0;
  plan::Stage first = wide;
  first.name = "first";
  first.domain[0] = {0, 0};
  first.classes.pop_back();
  first.classes[0].writes[0].store = plan.stores.size();
  plan.stores.push_back({"first", kGridBits, first.domain});

  const plan::Affine row = plan::Affine::variable(0);
  const plan::Affine column = plan::Affine::variable(1);
  wide.classes[0].reads[1] = {kGridCells + 1, {plan::Affine(0), column}, lowBits(kGridBits)};
  wide.classes[1] = wide.classes[0];
  wide.classes[0].region = {{row - column}};
  wide.classes[1].region = {{column - row - 1}};
  wide.classes[1].name = "upper";
  wide.classes[1].circuit = plan.circuits.size();
  plan.circuits.push_back(mixingCircuit(3 * kGridBits, kGridBits, 23, 5, 9));
  plan.stages = {first, wide, show};
  plan::verify(plan);
  return plan;
}

TEST(Sharing, CutsAWideMapOfOneJobIntoSwaths) {
  const plan::Plan plan = wideMapPlan();
  for (const uint64_t words : {kStrandWords, uint64_t{3000}}) {
    BothParties both(plan, sharing(Party::Bob, words), SizesList(2));
    both.mostInAGroup = 1;
    EXPECT_THAT(both.wrongJobs(), IsEmpty());
    EXPECT_EQ(both.sides.alice.stats.streams, 3U) << "strands";
  }
}

TEST(Sharing, SendsWhatItsCostSaysWhateverTheInputs) {
  const plan::Plan plan = wavefrontPlan();
  std::set<uint64_t> sent;
  for (const uint32_t seed : {0, 100}) {
    BothParties both(plan, sharing(), SizesList{{200, 150}, {100, 20}}, seed);
    ASSERT_THAT(both.wrongJobs(), IsEmpty());
    const plan::Cost cost = both.sides.alice.protocol->costOf(both.jobs());
    const transport::Traffic traffic = both.sides.alice.stats.total().bytes;
    EXPECT_NEAR(traffic.sent, cost.bytesSent.alice, 0.05 * traffic.sent);
    EXPECT_NEAR(traffic.received, cost.bytesSent.bob, 0.05 * traffic.received);
    sent.insert({traffic.sent, traffic.received});
  }
  EXPECT_EQ(sent.size(), 2U);
}

/// With no AND, all that travels after the start is the other party's outputs.
TEST(Sharing, SendsNoShareOfAPartysOwnOutput) {
  plan::Circuit sums{.inputCount = 1600};
  for (uint32_t i = 0; i < 800; ++i)
    sums.outputs.push_back(
        sums.addGate(plan::GateKind::Xor, plan::Circuit::input(i), plan::Circuit::input(800 + i)));
  for (const Party learner : plan::kParties) {
    plan::Plan plan = singleSlotPlan(sums);
    for (plan::Field &output : plan.outputs)
      output.party = learner;
    BothParties both(plan, sharing(), SizesList(1));
    ASSERT_THAT(both.wrongJobs(), IsEmpty());
    const transport::Traffic traffic = both.sides[learner].stats.total().bytes;
    EXPECT_EQ(traffic.received, traffic.sent + 800 / 8);
  }
}

TEST(Sharing, RefusesAPeerWithAnotherRun) {
  const plan::Plan plan = wavefrontPlan();
  BothParties senders(plan, sharing(), SizesList{{5, 5}});
  senders.sides.bob.protocol = sharing(Party::Bob)(plan);
  Links links = Loopback().link();
  EXPECT_THAT(senders.failures(links), testing::Each(HasSubstr("the garblers differ")));

  const plan::Plan other = wavefrontPlan(5);
  BothParties plans(plan, sharing(), SizesList{{5, 5}});
  plans.sides.bob.protocol = sharing()(other);
  links = Loopback().link();
  EXPECT_THAT(plans.failures(links), testing::Each(HasSubstr("a different run")));
}

TEST(Sharing, TellsThePeerOfAFailureInTheMiddle) {
  const plan::Plan plan = wavefrontPlan(16, 3);
  BothParties both(plan, sharing(), SizesList(40, {300, 300}));
  both.sides.bob.progress = [](uint64_t done, uint64_t /*total*/) {
    if (done > 0)
      fail(Fault::Machine, "a private detail");
  };
  Links links = Loopback().link();
  const Failures failures = both.failures(links);
  EXPECT_THAT(failures[0], testing::AllOf(HasSubstr("gave up"), Not(HasSubstr("private"))));
  EXPECT_EQ(failures[1], "a fault of another kind");
}

} // namespace
} // namespace wavegate::share
