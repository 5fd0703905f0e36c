// Checks a plan in the clear and garbled against the plain model.
#pragma once

#include "test/unit/garble/both_roles.h"
#include "test/unit/plan/grid_plans.h"

namespace wavegate::test {

constexpr uint64_t kLargeChunk = 1 << 24;

struct ChunkWalk {
  std::vector<uint64_t> gates; ///< In the order of their TG rows.
  size_t chunks = 0;
  size_t largeStrips = 0;
  size_t widestStep = 0; ///< In strips.
};

/// Returns their rows.
inline uint64_t appendGates(const garble::Code &code, const garble::Strip &strip,
                            std::vector<uint64_t> &gates) {
  uint64_t rows = 0;
  for (uint32_t first = 0; first < strip.lanes; first += strip.bundleLanes)
    for (const garble::OpGroup &group :
         std::span(code.groups).subspan(strip.firstGroup, strip.groupCount))
      for (uint32_t op = 0; rowsOf(group.kind) != 0 && op < group.opCount; ++op)
        for (uint32_t lane = first; lane < std::min(strip.lanes, first + strip.bundleLanes);
             ++lane) {
          gates.push_back(strip.gate(group, op, lane));
          rows += rowsOf(group.kind);
        }
  return rows;
}

/// Checks that each chunk keeps the promises that back ends allocate by.
inline ChunkWalk walkChunks(const garble::GarbledJob &job, uint64_t maxRows) {
  ChunkWalk walk;
  uint64_t slots = 0;
  const garble::ChunkCapacity capacity = job.workload().capacity;
  const auto chunks = job.chunks(maxRows, garble::Role::Evaluator);
  for (garble::Chunk chunk; chunks->next(chunk); ++walk.chunks) {
    EXPECT_LE(chunk.rows, maxRows);
    EXPECT_LE(chunk.strips.size(), capacity.strips);
    EXPECT_LE(chunk.operands.size(), capacity.operands);
    EXPECT_LE(chunk.listed.size(), capacity.listed);
    const size_t before = walk.gates.size();
    uint64_t rows = 0;
    for (const garble::Strip &strip : chunk.strips) {
      EXPECT_EQ(strip.firstRow, rows);
      EXPECT_LE(uint64_t{strip.gateRows} * strip.bundleLanes, garble::kMaxBundleRows);
      rows += appendGates(job.code(), strip, walk.gates);
      walk.largeStrips += strip.sharesRegisters;
    }
    for (const garble::Step &step : chunk.steps)
      walk.widestStep = std::max<size_t>(walk.widestStep, step.stripCount);
    EXPECT_EQ(chunk.rows, rows);
    EXPECT_EQ(chunk.andGates, walk.gates.size() - before);
    slots += chunk.slots;
  }
  EXPECT_EQ(slots, job.totals().slots);
  return walk;
}

/// Garbles in small chunks, and returns the walk of those.
inline ChunkWalk expectMatchesModel(const plan::Plan &plan, const Point &sizes = {}) {
  plan::verify(plan);
  const auto job = std::make_shared<const garble::GarbledJob>(plan, sizes);
  const SecretBits alice = randomBits(job->schedule().inputAddresses(plan::Party::Alice).size(), 1);
  const SecretBits bob = randomBits(job->schedule().inputAddresses(plan::Party::Bob).size(), 2);
  PlanModel model(plan, sizes, alice, bob);
  const auto expectRight = [&](const clear::Outputs &outputs, const char *how) {
    EXPECT_TRUE(outputs.alice == model.output(plan::Party::Alice)) << how;
    EXPECT_TRUE(outputs.bob == model.output(plan::Party::Bob)) << how;
  };
  expectRight(clear::simulate(job->schedule(), alice, bob), "in the clear");
  expectRight(runGarbled(job, alice, bob, makeCpuEngine, garble::kMaxBundleRows), "garbled");
  EXPECT_EQ(job->totals().slots, model.slotCount);
  EXPECT_EQ(job->totals().andGates, model.andCount);
  EXPECT_EQ(job->tableBytes(), 32 * model.andCount - 16 * job->totals().halfGates);

  ChunkWalk walk = walkChunks(*job, garble::kMaxBundleRows);
  EXPECT_TRUE(walk.gates == walkChunks(*job, kLargeChunk).gates);
  std::sort(walk.gates.begin(), walk.gates.end());
  EXPECT_EQ(std::unique(walk.gates.begin(), walk.gates.end()) - walk.gates.begin(), model.andCount);
  return walk;
}

} // namespace wavegate::test
