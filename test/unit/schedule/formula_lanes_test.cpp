#include "runtime/schedule/formula_lanes.h"

#include <gtest/gtest.h>

#include <random>

namespace wavegate::schedule {
namespace {

using plan::Affine;
using plan::Formula;

const std::vector<plan::Table> kLookups = {{5, -2, 0, 77, 1}};

Formula drawFormula(std::mt19937 &random) {
  constexpr auto kNumbers = std::to_array<int64_t>(
      {0, 1, -1, 2, 3, 7, 10, 63, 64, 255, -256, 1024, UINT32_MAX, plan::kNowhere, INT64_MAX / 4});
  Formula formula;
  for (uint32_t count = 2 + random() % 8; formula.nodes.size() < count;) {
    const uint32_t earlier = formula.nodes.size();
    Formula::Node &node = formula.nodes.emplace_back();
    if (earlier < 2 || random() % 4 == 0) {
      node.term = kNumbers[random() % kNumbers.size()];
      if (random() % 2 == 0)
        node.term = node.term + Affine::variable(0) * (static_cast<int64_t>(random() % 5) - 2);
      continue;
    }
    node.op = static_cast<Formula::Op>(1 + random() % static_cast<int>(Formula::Op::Select));
    for (size_t k = 0; k < operandCount(node.op); ++k)
      node.operands[k] = random() % earlier;
    node.immediate = node.op == Formula::Op::Signed ? 1 + random() % 64 : 0;
  }
  return formula;
}

TEST(FormulaLanes, AgreeWithEachLaneAlone) {
  std::mt19937 random(1);
  FormulaLanes evaluator(kLookups);
  std::array<int, 2> kinds{};
  for (int round = 0; round < 20000; ++round) {
    const Formula formula = drawFormula(random);
    const std::array first = {static_cast<int64_t>(random() % 300) - 100};
    const std::array stride = {std::array<int64_t, 4>{1, 1, -1, 3}[random() % 4]};
    const LaneRange range{first, stride, 1 + static_cast<int64_t>(random() % 24)};
    std::vector<int64_t> expected(range.lanes);
    for (int64_t lane = 0; lane < range.lanes; ++lane)
      expected[lane] = formula.evaluate(std::array{first[0] + lane * stride[0]}, kLookups);
    std::vector<int64_t> values(range.lanes);
    evaluator.list(formula, range, values.data());
    ASSERT_EQ(values, expected) << "round " << round;

    const std::optional<plan::Interval> ends = evaluator.progression(formula, range);
    ++kinds[ends.has_value()];
    if (!ends)
      continue;
    ASSERT_EQ(*ends, (plan::Interval{std::ranges::min(expected), std::ranges::max(expected)}));
    const std::array middle = {first[0] + range.lanes / 2 * stride[0]};
    ASSERT_TRUE(evaluator.progression(formula, {middle, stride, (range.lanes + 1) / 2}));
  }
  EXPECT_GT(std::min(kinds[0], kinds[1]), 1000);
}

} // namespace
} // namespace wavegate::schedule
