#include "test/unit/garble/model_check.h"
#include "test/unit/plan/failure.h"
#include "test/unit/plan/grid_plans.h"

#include <set>

namespace wavegate::test {
namespace {

using plan::Affine;
using plan::Party;
using plan::Plan;
using schedule::Schedule;
using Op = plan::Formula::Op;

const Affine kI = Affine::variable(0);
const Affine kJ = Affine::variable(1);

void expectRejected(const Plan &plan, const std::string &words, const Point &sizes = {}) {
  plan::verify(plan);
  expectFailure([&] { const Schedule schedule(plan, sizes); }, words);
}

// Otherwise comparing outputs would prove little.
TEST(Samples, TheWavefrontDependsOnItsInputs) {
  const Plan plan = wavefrontPlan();
  const Schedule schedule(plan, {31, 33});
  SecretBits alice = randomBits(31 * kWavefrontBits, 1);
  const SecretBits bob = randomBits(33 * kWavefrontBits, 2);
  std::set<SecretBits> outputs;
  for (size_t bit = 0; bit < alice.size(); bit += 7) {
    alice[bit] ^= 1;
    outputs.insert(clear::simulate(schedule, alice, bob).alice);
    alice[bit] ^= 1;
  }
  EXPECT_GE(outputs.size(), 28) << "of 36";
}

TEST(Schedule, RunsTheWavefrontAtAwkwardSizes) {
  const Plan plan = wavefrontPlan();
  for (const Point &sizes : std::vector<Point>{{0, 0},
                                               {0, 1},
                                               {1, 0},
                                               {1, 1},
                                               {31, 33},
                                               {33, 31},
                                               {32, 32},
                                               {0, 40},
                                               {2, 300},
                                               {300, 1}}) {
    SCOPED_TRACE(testing::PrintToString(sizes));
    expectMatchesModel(plan, sizes);
    const SecretBits alice = randomBits(sizes[0] * kWavefrontBits, 3);
    const SecretBits bob = randomBits(sizes[1] * kWavefrontBits, 4);
    EXPECT_EQ(clear::simulate(Schedule(plan, sizes), alice, bob).alice,
              wavefrontModel(plan, alice, bob));
  }
}

TEST(Schedule, KeepsOnlyAFrontier) {
  const Plan plan = wavefrontPlan();
  for (const Point &sizes : std::vector<Point>{{5000, 9}, {9, 5000}})
    EXPECT_EQ(Schedule(plan, sizes).storeLabels(4), 3 * 10 * kWavefrontBits);
  const Schedule largest(plan, plan.maxSizes());
  EXPECT_EQ(largest.storeLabels(4), 3 * 5001 * kWavefrontBits);
  EXPECT_EQ(largest.stageTotals()[0].slots, 5001 * 5001 + 1);
  EXPECT_EQ(largest.stageTotals()[0].slices, 10002);
  EXPECT_EQ(largest.totals().widestSlice, 5001);
}

TEST(Schedule, RunsAnyDirectionWithAndWithoutAWindow) {
  const std::vector<GridShape> shapes = {
      {{{0, 40}}, {1}, {{-1}, {-3}}, 4},
      {{{-4, 40}}, {-1}, {{2}}, 3},
      {{{0, 70}}, {0}, {}, 2},
      {{{0, 6}, {0, 34}}, {1, 0}, {{-1, 2}, {-2, -1}}, 3},
      {{{0, 34}, {0, 6}}, {0, -1}, {{5, 1}}, 2},
      {{{-3, 12}, {-2, 35}}, {1, -1}, {{-1, 0}, {0, 1}, {-1, 1}}, 3},
      {{{0, 19}, {1, 14}}, {2, 3}, {{-1, 0}, {0, -1}, {1, -1}}, 4},
      {{{0, 9}, {0, 24}}, {-5, 3}, {{1, 1}, {0, -1}}, 4},
      {{{0, 9}, {1, 12}}, {12, 1}, {{-1, 0}, {0, -1}}, 13},
      {{{0, 9}, {0, 12}}, {12, 1}, {{-1, 0}, {0, -1}}, 13},
      {{{0, 7}, {0, 2}, {0, 8}}, {-9, 0, 1}, {{1, 1, 0}, {0, -1, -1}}, 10},
      {{{0, 4}, {0, 39}}, {0, 0}, {}, 2},
      {{{0, 4}, {0, 6}, {0, 8}}, {1, 1, 1}, {{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}, {-1, -1, -1}}, 4},
      {{{-1, 7}, {0, 3}, {0, 5}}, {6, -10, 15}, {{-1, 0, 0}, {0, 1, 0}, {-1, -2, -1}}, 11},
      {{{0, 5}, {0, 2}, {0, 7}}, {0, 1, 0}, {{1, -1, -1}}, 2},
      {{{0, 2}, {0, 3}, {0, 2}, {0, 4}}, {2, 2, 0, 1}, {{-1, 0, 1, 1}, {0, 0, 0, -1}}, 2},
      {{{0, 2}, {0, 1}, {0, 2}, {0, 3}}, {0, 0, 0, 0}, {}, 2},
      {{{0, -1}, {0, 5}}, {1, 1}, {{-1, 0}}, 2}};
  for (GridShape shape : shapes) {
    SCOPED_TRACE(testing::PrintToString(shape.schedule));
    expectMatchesModel(gridPlan(shape));
    shape.window = 0;
    expectMatchesModel(gridPlan(shape));
  }
}

TEST(Schedule, RunsRandomRecurrences) {
  std::mt19937 random(5);
  const auto between = [&](int low, int high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  };
  for (int trial = 0; trial < 60; ++trial) {
    GridShape shape{.window = 2, .layers = 1};
    int64_t divisor = 0;
    for (int64_t left = between(1, 3); left > 0; --left) {
      shape.domain.push_back({between(-2, 1), between(0, 6)});
      divisor = std::gcd(divisor, shape.schedule.emplace_back(between(-4, 4)));
    }
    for (int64_t &term : shape.schedule)
      term /= std::max<int64_t>(divisor, 1);
    for (int attempt = 0; attempt < 6; ++attempt) {
      Point offset;
      int64_t age = 0;
      for (const int64_t term : shape.schedule)
        age -= term * offset.emplace_back(between(-2, 2));
      if (age > 0)
        shape.offsets.push_back(offset);
      shape.window = std::max<int64_t>(shape.window, age + 1);
    }
    SCOPED_TRACE(trial);
    expectMatchesModel(gridPlan(shape));
  }
}

TEST(Schedule, RunsClassesWithRegionsAndLags) {
  Plan plan = gridPlan(wavefront(20, 45, 5));
  std::vector<plan::SlotClass> &classes = plan.stages[0].classes;
  plan.circuits.push_back(mixingCircuit(plan.circuits[0].inputCount, kGridBits, 5, 2, 9));
  classes.push_back(classes[0]);
  classes[0].region = {{kI * 3 - kJ * 2, 14 - kI}, {kI * 3 - kJ * 2, kI - 15}};
  classes[2].region = {{kJ * 2 - kI * 3 - 1}};
  classes[2].circuit = 2;
  classes[0].lag = classes[2].lag = -2;
  classes[1].lag = 2;
  expectMatchesModel(plan);
}

TEST(Schedule, RunsReadsThatAreNotUniform) {
  Plan plan = gridPlan({{{0, 8}, {0, 50}}, {1, 0}, {{-1, 0}, {-1, 0}, {-1, 0}}, 2});
  plan.tables = {{7, 0, 60, -3, 1, 22}};
  plan::SlotClass &inner = plan.stages[0].classes[0];
  inner.reads[2].position[1].nodes = {
      {.term = kI - 1}, {Op::Lookup}, {.term = kJ}, {Op::Subtract, {2, 1}}};
  inner.reads[3].position[1] = 50 - kJ;
  inner.reads[4].position[1] = Affine(3);
  inner.reads[1].position[0] = combine(Op::Remainder, kJ * 7, 13);
  inner.publics[0] = {combine(Op::Multiply, kI, 0 - kJ), {0, 2, 2, 63}};
  expectMatchesModel(plan);

  // Along a diagonal, this read moves through the slices of the window.
  plan = gridPlan(wavefront(9, 40, 9));
  plan.stages[0].classes[0].reads[2].position = {Affine(0), kJ - 1};
  plan.stores[kGridCells].window = 10;
  expectMatchesModel(plan);
}

TEST(Schedule, RejectsSizesOutOfRange) {
  expectRejected(wavefrontPlan(), "M is 5001, but the plan was compiled for 0 to 5000", {1, 5001});
  expectRejected(wavefrontPlan(), "N is -1", {-1, 0});
  expectRejected(gridPlan({{{0, 1 << 28}}, {1}}), "grid is too large");
  expectRejected(gridPlan(wavefront(1 << 16, 1 << 16)), "keeps too much at once");
  expectRejected(gridPlan({{{0, int64_t{1} << 62}}, {0}}), "does not fit in 64 bits");
}

TEST(Schedule, RejectsRaces) {
  GridShape shape = wavefront(9, 9);
  shape.offsets.push_back({1, -1});
  expectRejected(gridPlan(shape),
                 "the slot at [0][1] reads a position that is not yet written in cell");
  expectRejected(gridPlan(wavefront(9, 9, 2)),
                 "[1][1] reads a position that is no longer kept in cell");

  // Only one slot, in the middle of a run, reads its own slice.
  Plan plan = gridPlan({{{0, 3}, {0, 9}}, {1, 0}, {{-1, 0}}});
  plan.stages[0].classes[0].reads[2].position[0].nodes = {
      {.term = kJ}, {.term = 5}, {Op::Equal, {0, 1}}, {.term = kI - 1}, {Op::Subtract, {3, 2}}};
  expectRejected(plan, "[0][5] reads a position that is not yet written");

  plan = gridPlan(wavefront(9, 9));
  std::vector<plan::SlotClass> &classes = plan.stages[0].classes;
  classes[0].region = {{4 - kI}, {kI - 4}};
  expectRejected(plan, "class inner: its pieces overlap at [4][0]");
  classes.push_back(classes[0]);
  classes[0].region.pop_back();
  classes[2].region = {{kI - 4}};
  expectRejected(plan, "[4][0] is not the only one to write its position in cell");
}

TEST(Schedule, KeepsAndVisitsOnlyABand) {
  Plan plan = gridPlan(wavefront(90, 90));
  plan::Stage &stage = plan.stages[0];
  for (plan::SlotClass &slots : stage.classes)
    slots.region = {{kI - kJ + 3, 4 - kI + kJ}};
  stage.band = {kI - kJ, {-3, 4}};
  expectMatchesModel(plan);
  EXPECT_EQ(Schedule(plan, {}).storeLabels(kGridCells), 3 * 4 * kGridBits);
}

/// The grid's two classes as stages of one wavefront, so that each cell is shown in its own slice.
Plan sharedWavefront() {
  Plan plan = gridPlan(wavefront(9, 40));
  plan.stages.push_back(plan.stages[0]);
  plan.stages[0].classes.pop_back();
  plan::Stage &second = plan.stages[1];
  second.classes.erase(second.classes.begin());
  second.classes[0].lag = 0;
  second.joins = true;
  second.step = 1;
  return plan;
}

TEST(Schedule, LetsStagesTakeTurnsInEachSlice) {
  Plan plan = sharedWavefront();
  expectMatchesModel(plan);
  EXPECT_EQ(Schedule(plan, {}).totals().slices, 48);
  plan.stages[1].step = 0;
  expectRejected(plan, "reads a position that is not yet written in cell");
  plan.stages[1].pace = plan::Pace::Ahead;
  expectFailure([&] { plan::verify(plan); }, "it runs ahead of a store that it reads");
  plan.stages[1].joins = false;
  expectFailure([&] { plan::verify(plan); }, "no longer kept");
}

TEST(Schedule, RunsASerialIndexInOrder) {
  Plan plan = gridPlan({{{0, 3}, {0, 35}, {0, 5}}, {1, 0, 0}, {{0, 0, -1}, {-1, 0, 2}}, 2});
  expectRejected(plan, "reads a position that is not yet written in cell");
  plan.stages[0].pace = plan::Pace::Serial;
  expectMatchesModel(plan);
  plan.stages[0].classes[0].reads[2].position[2] = Affine::variable(2) + 1;
  expectRejected(plan, "[0][0][0] reads a position that is not yet written in cell");
}

TEST(Schedule, RunsAStageAheadOfItsWavefront) { expectMatchesModel(aheadPlan(wavefront(300, 3))); }

TEST(Schedule, KeepsATaskOfTilesUnlessAStageForbidsThem) {
  const Plan plan = wavefrontPlan();
  const Schedule tiled(plan, {3, 600}, {4});
  EXPECT_EQ(tiled.storeLabels(4), (3 + 255) * 4 * kWavefrontBits);
  // A later tile reads the last two of each four slices: those where i + j is 2 or 3 mod 4.
  EXPECT_EQ(tiled.stageTotals()[0].classBorderSlots[0], 4 * 601 / 2);
  const Schedule untiled(plan, {3, 600}, {4}, {0});
  EXPECT_EQ(untiled.storeLabels(4), 3 * 4 * kWavefrontBits);
  EXPECT_EQ(untiled.stageTotals()[0].classBorderSlots[0], 0);
}

} // namespace
} // namespace wavegate::test
