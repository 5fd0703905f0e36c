#include "runtime/clear/simulate.h"
#include "test/unit/plan/grid_plans.h"

#include <gtest/gtest.h>

namespace wavegate::test {
namespace {

using plan::Party;

TEST(Simulate, RunsAnyNumberOfLanes) {
  for (const int64_t lanes : {1, 7, 8, 9, 63, 64, 65, 129, 512, 513, 5000}) {
    for (const int64_t direction : {1, -1}) {
      const plan::Plan plan =
          gridPlan({{{0, 2}, {0, lanes - 1}}, {1, 0}, {{-1, 0}, {-1, direction}}, 2});
      const schedule::Schedule schedule(plan, {});
      const SecretBits alice = randomBits(schedule.entryBitCount(Party::Alice), 1);
      const SecretBits bob = randomBits(schedule.entryBitCount(Party::Bob), 2);
      EXPECT_TRUE(clear::simulate(schedule, alice, bob).bob ==
                  PlanModel(plan, {}, alice, bob).output(Party::Bob))
          << lanes;
    }
  }
}

TEST(Simulate, ThreadsGiveWhatOneGives) {
  // Lanes lie along a row, and across the rows. Each step is worth several threads.
  for (const GridShape &shape :
       {GridShape{{{0, 2}, {0, 20'010}}, {1, 0}, {{-1, 0}, {-1, 1}}, 2, 40, 40},
        GridShape{{{0, 20'010}, {0, 2}}, {0, 1}, {{0, -1}, {1, -1}}, 0, 40, 40}}) {
    const plan::Plan plan = gridPlan(shape);
    const schedule::Schedule schedule(plan, {});
    const auto outputOn = [&](unsigned threads) {
      return clear::simulatePacked(schedule,
                                   {PackedBits(randomBits(schedule.entryBitCount(Party::Alice), 1)),
                                    PackedBits(randomBits(schedule.entryBitCount(Party::Bob), 2))},
                                   {}, threads)
          .bob.unpacked();
    };
    EXPECT_TRUE(outputOn(4) == outputOn(1));
  }
}

TEST(Simulate, ReportsItsAndGatesUpToTheTotal) {
  const plan::Plan plan = wavefrontPlan(64, 64);
  const schedule::Schedule schedule(plan, {1, 600});
  std::vector<uint64_t> seen;
  std::ignore = clear::simulate(schedule, randomBits(8, 1), randomBits(4800, 2),
                                [&](uint64_t andGates) { seen.push_back(andGates); });
  ASSERT_GT(seen.size(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(seen));
  EXPECT_EQ(seen.back(), 2 * 601 * 64 * 64);
}

TEST(Simulate, RefusesInputsOfTheWrongLength) {
  const plan::Plan plan = wavefrontPlan();
  EXPECT_THROW(std::ignore = clear::simulate({plan, {1, 1}}, {}, {}), std::invalid_argument);
}

} // namespace
} // namespace wavegate::test
