#include "compiler/circuit/small_functions.h"
#include "compiler/circuit/synthesis.h"

#include <gtest/gtest.h>

#include <random>

namespace wavegate::circuit {
namespace {

constexpr int64_t kAmpleBudget = int64_t{1} << 30;

struct Problem {
  Column ones = 0;
  std::vector<Column> inputs;
  std::vector<Column> outputs;

  /// Each side is the low bits of a number.
  void addRow(unsigned input, unsigned output) {
    const Column row = ones + 1;
    ones |= row;
    for (size_t k = 0; k < inputs.size(); ++k)
      inputs[k] |= (input >> k & 1) * row;
    for (size_t k = 0; k < outputs.size(); ++k)
      outputs[k] |= (output >> k & 1) * row;
  }

  /// The ANDs of a circuit that is checked on every row, or -1.
  [[nodiscard]] int solve(unsigned mostAnds, int64_t budget = kAmpleBudget,
                          unsigned mostDepth = kMaxSignals) const {
    const std::optional<Synthesis> found =
        synthesise(ones, inputs, outputs, mostAnds, budget, mostDepth);
    if (!found)
      return -1;
    std::vector<Column> signals = {ones};
    signals.insert(signals.end(), inputs.begin(), inputs.end());
    const auto sum = [&](uint32_t mask) {
      Column total = 0;
      for (size_t k = 0; mask >> k != 0; ++k)
        total ^= (mask >> k & 1) * signals.at(k);
      return total;
    };
    std::vector<unsigned> levels(signals.size());
    for (const auto &[a, b] : found->ands) {
      signals.push_back(sum(a) & sum(b));
      unsigned level = 0;
      for (size_t k = 0; k < levels.size(); ++k)
        level = std::max(level, ((a | b) >> k & 1) * levels[k]);
      levels.push_back(level + 1);
    }
    EXPECT_EQ(std::ranges::max(levels), found->depth);
    EXPECT_LE(found->depth, mostDepth);
    for (size_t k = 0; k < outputs.size(); ++k)
      EXPECT_EQ(sum(found->outputs.at(k)), outputs[k]);
    return found->ands.size();
  }
};

Problem editCell(const std::array<unsigned, 3> &codes) {
  Problem cell{.inputs = std::vector<Column>(5), .outputs = std::vector<Column>(4)};
  for (const int up : {-1, 0, 1}) {
    for (const int left : {-1, 0, 1}) {
      for (const int change : {0, 1}) {
        const int cost = std::min({up + 1, left + 1, change});
        cell.addRow(codes[up + 1] | codes[left + 1] << 2 | change << 4,
                    codes[cost - up + 1] | codes[cost - left + 1] << 2);
      }
    }
  }
  return cell;
}

TEST(Synthesis, EditDistanceTakesFourAndsInAnyCode) {
  for (const std::array<unsigned, 3> &codes : {std::array{0U, 1U, 2U}, {3, 0, 1}, {2, 3, 0}}) {
    EXPECT_EQ(editCell(codes).solve(9), 4);
    EXPECT_EQ(editCell(codes).solve(3), -1);
  }
}

TEST(Synthesis, EditDistanceNeedsNoMoreForTwoLevels) {
  EXPECT_EQ(editCell({0, 1, 2}).solve(9, kAmpleBudget, 2), 4);
  EXPECT_EQ(editCell({0, 1, 2}).solve(9, kAmpleBudget, 1), -1);
}

TEST(Synthesis, CommonSubsequenceTakesTwo) {
  Problem cell{.inputs = std::vector<Column>(3), .outputs = std::vector<Column>(2)};
  for (unsigned row = 0; row < 8; ++row) {
    const unsigned length = row != 0;
    cell.addRow(row, (length - (row & 1)) | (length - (row >> 1 & 1)) << 1);
  }
  EXPECT_EQ(cell.solve(9), 2);
}

TEST(Synthesis, MatchesTheCatalogueOfFourInputs) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto function = static_cast<TruthTable>(random());
    const Problem problem{0xFFFF, {kInputTables.begin(), kInputTables.end()}, {function}};
    EXPECT_EQ(problem.solve(5), cheapestRecipe(function).andCount) << function;
  }
}

TEST(Synthesis, GivesUpAfterItsBudget) { EXPECT_EQ(editCell({0, 1, 2}).solve(9, 100), -1); }

} // namespace
} // namespace wavegate::circuit
