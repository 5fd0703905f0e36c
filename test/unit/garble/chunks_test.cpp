#include "test/unit/garble/model_check.h"

namespace wavegate::test {
namespace {

using garble::GarbledJob;
using garble::kMaxBundleRows;
using plan::Plan;

TEST(Chunks, RunOneSlot) {
  expectMatchesModel(singleSlotPlan(copyCircuit(6)));
  plan::Circuit circuit = randomCircuit(20, 20, 30, 10, 1);
  circuit.outputs[3] = plan::Literal::constant(true);
  circuit.outputs[4] = plan::Literal::constant(false);
  circuit.outputs[5] = ~circuit.outputs[6];
  EXPECT_EQ(expectMatchesModel(singleSlotPlan(circuit)).largeStrips, 0);
}

TEST(Chunks, CutALargeCircuitIntoSegments) {
  const ChunkWalk narrow = expectMatchesModel(singleSlotPlan(randomCircuit(40, 40, 40, 1700, 2)));
  EXPECT_EQ(narrow.largeStrips, 3);
  EXPECT_EQ(narrow.widestStep, 1);
  const ChunkWalk wide = expectMatchesModel(singleSlotPlan(randomCircuit(3000, 3000, 9000, 5, 3)));
  EXPECT_GT(wide.chunks, 1);
  EXPECT_GT(wide.widestStep, 8);
}

TEST(Chunks, RunGridsOfBigSlots) {
  GridShape shape = wavefront(2, 2);
  shape.width = 1500;
  shape.layers = 24;
  EXPECT_GT(expectMatchesModel(gridPlan(shape)).largeStrips, 4);
  const Plan plan = gridPlan({{{0, 20}}, {0}, {}, 0, 50, 60});
  EXPECT_GT(expectMatchesModel(plan).chunks, 1);
  EXPECT_EQ(GarbledJob(plan, {}).classCode(0, 0).bundleLanes, 8);
}

TEST(Chunks, EndAtTheirCapacities) {
  const auto chunksOf = [](const Plan &plan) {
    EXPECT_LT(2 * GarbledJob(plan, {}).totals().andGates, kMaxBundleRows);
    return expectMatchesModel(plan).chunks;
  };
  EXPECT_GT(chunksOf(gridPlan({{{0, 2100}}, {1}, {{-1}}, 2, 1, 1})), 1) << "strips";
  EXPECT_GT(chunksOf(gridPlan({{{0, 340}}, {1}, std::vector<Point>(100, {-1}), 2, 1, 1})), 1)
      << "operands";
  const plan::Affine i = plan::Affine::variable(0);
  Plan listed = gridPlan({{{0, 700}}, {0}, {}, 0, 1, 1});
  std::vector<plan::PublicInput> &publics = listed.stages[0].classes[0].publics;
  publics.insert(publics.begin(), 400, {combine(plan::Formula::Op::Multiply, i, i), {}});
  publics.back().value = combine(plan::Formula::Op::Divide, i, 3);
  EXPECT_GT(chunksOf(listed), 1) << "listed values";
}

TEST(Chunks, LetTheGarblerRunTilesTogether) {
  const Plan plan = wavefrontPlan();
  for (const plan::Party garbler : plan::kParties) {
    const GarbledJob job(plan, {60, 60}, {garbler, {4}});
    const auto stepsOf = [&](garble::Role role) {
      garble::Chunk chunk;
      EXPECT_TRUE(job.chunks(kLargeChunk, role)->next(chunk));
      EXPECT_EQ(16 * chunk.rows, job.tableBytes());
      return chunk.steps.size();
    };
    EXPECT_EQ(stepsOf(garble::Role::Evaluator), job.totals().slices);
    // One to assign labels, one for each slice of a tile, and then the stage after the grid.
    EXPECT_EQ(stepsOf(garble::Role::Garbler), 1 + 4 + plan.stages.size() - 1);
  }
}

} // namespace
} // namespace wavegate::test
