#include "runtime/plan_views/figures.h"
#include "test/unit/plan/grid_plans.h"

#include <gmock/gmock.h>

namespace wavegate::test {
namespace {

using namespace plan;
using testing::HasSubstr;

TEST(Figures, DescribeARecurrence) {
  using enum LabelCategory;
  Plan plan = wavefrontPlan();
  plan.stages[0].classes[0].callResults = {2, 3};
  const Figures all = plan::figures(garble::GarbledJob(plan, {49, 99}));
  EXPECT_EQ(all.sizes, (plan::SizeValues{{"N", 49}, {"M", 99}}));
  EXPECT_EQ(all.totals.andGates, 5000 * 20);
  EXPECT_EQ(all.stores[4].labels, 3 * 50 * 8);
  // The outputs take the labels of the inputs.
  EXPECT_EQ(all.memoryLabels, 8 * (49 + 99 + 3 * 50 + 1));
  EXPECT_EQ(all.stages[1].kind, StageKind::Slot);

  const StageFigures &grid = all.stages[0];
  EXPECT_EQ(grid.kind, StageKind::Recurrence);
  ASSERT_EQ(grid.dependences.size(), 3);
  EXPECT_EQ(grid.dependences[1].read, "cell[i - 1][j]");
  EXPECT_EQ(grid.dependences[1].offset, (Point{-1, 0}));
  const ClassFigures &inner = grid.classes[0];
  EXPECT_EQ(inner.slots, 5000);
  EXPECT_EQ(inner.andGates, 20);
  EXPECT_EQ(inner.xorGates, 60);
  EXPECT_EQ(
      inner.categories,
      (std::vector<WireRun<LabelCategory>>{
          {Own, 24}, {Global, 24}, {Internal, 2}, {CallResult, 2}, {Internal, 76}, {Own, 8}}));
  // All but 4 of its gates read a public bit or a letter.
  const auto times = [](uint64_t slots) {
    return Load{{24 * slots, 32 * slots, 2 * slots, 78 * slots}, (4 * 32 + 16 * 16) * slots};
  };
  EXPECT_EQ(all.peaks.slot, times(1));
  EXPECT_EQ(all.peaks.task, times(32));
  EXPECT_EQ(all.peaks.slice, times(50));
  EXPECT_THAT(formatJson(all), HasSubstr(R"({"read":"cell[i - 1][j]","offset":[-1,0]})"));
}

TEST(Figures, TellMapsFromRecurrences) {
  const auto stageOf = [](const Plan &plan) {
    return plan::figures(garble::GarbledJob(plan, {})).stages[0];
  };
  EXPECT_EQ(stageOf(gridPlan({{{0, 9}}, {0}})).kind, StageKind::Map);
  Plan plan = gridPlan({{{1, 9}, {0, 9}}, {1, 0}, {{-1, 0}}});
  plan.stages[0].classes[0].reads[2].position[1] = Affine(0);
  const StageFigures stage = stageOf(plan);
  EXPECT_EQ(stage.dependences.at(0).offset, std::nullopt);
  // A slice has a row of each class.
  EXPECT_EQ(stage.peaks.slice.labelsOf(LabelCategory::Own), 10 * 8 + 10 * 8);
}

TEST(Figures, SayWhoKnowsEachWire) {
  using enum KnownBy;
  plan::Circuit circuit{.inputCount = 4};
  const auto both = [&](uint32_t a, uint32_t b) {
    return circuit.addGate(plan::GateKind::And, plan::Circuit::input(a), plan::Circuit::input(b));
  };
  circuit.outputs = {both(0, 1), both(2, 3), both(1, 2), plan::Literal::constant(true)};
  Plan plan = singleSlotPlan(circuit);
  plan::SlotClass &slot = plan.stages[0].classes[0];
  slot.reads[1].bits = {0};
  slot.publics = {{Affine(1), {0}}};
  EXPECT_EQ(plan::figures(garble::GarbledJob(plan, {})).stages[0].classes[0].knownBy,
            (std::vector<WireRun<KnownBy>>{{Alice, 2},
                                           {Bob, 1},
                                           {Public, 1},
                                           {Alice, 1},
                                           {Bob, 1},
                                           {Nobody, 1},
                                           {Alice, 1},
                                           {Bob, 1},
                                           {Nobody, 1},
                                           {Public, 1}}));
}

} // namespace
} // namespace wavegate::test
