// Stored preparations hold tables, so the order and numbering of gates must never change. The
// digests are those that version 0.1.0 gives.
#include "runtime/crypto/delta.h"
#include "runtime/garble/cpu/engine.h"
#include "runtime/garble/job_cache.h"
#include "runtime/garble/job_group.h"
#include "runtime/support/hex.h"
#include "test/unit/plan/grid_plans.h"

#include <gtest/gtest.h>
#include <sodium/crypto_generichash.h>

namespace wavegate::test {
namespace {

/// Of the tables, and then of the outputs' labels for 0.
std::string digestOf(const plan::Plan &plan, const std::vector<Point> &jobs = {Point()},
                     const garble::Scheme &scheme = {}, uint64_t firstGate = 0) {
  plan::verify(plan);
  garble::JobCache cache(plan, scheme);
  garble::JobGroup group(firstGate, garble::Order::SideBySide);
  for (const Point &sizes : jobs)
    group.add(cache.at(sizes));
  const auto delta = crypto::Delta(crypto::Delta::Stored{{0x9e3779b97f4a7c15, 0xf39cc0605cedc834}});
  const Block labelKey = {3, 4};
  const auto engine = garble::cpu::makeEngine(
      workloadOf(cache, jobs.size(), [&](size_t job) -> const Point & { return jobs[job]; }),
      {{1, 2}, &delta, &labelKey}, {.threads = 1});
  std::mt19937_64 random(5);
  for (const plan::Party party : plan::kParties) {
    for (const uint32_t address : group.entryAddresses(party)) {
      const Block label = {random(), random()};
      engine->writeLabels({&address, 1}, {&label, 1});
    }
  }
  std::vector<Block> blocks;
  const auto chunks = group.chunks(garble::kMaxBundleRows, garble::Role::Garbler);
  for (garble::Chunk chunk; chunks->next(chunk);) {
    engine->start(chunk, 0);
    const std::span<const Block> rows = engine->buffer(0).first(chunk.rows);
    blocks.insert(blocks.end(), rows.begin(), rows.end());
  }
  for (const plan::Party party : plan::kParties)
    for (const uint32_t address : group.outputAddresses(party))
      engine->readLabels({&address, 1}, {&blocks.emplace_back(), 1});
  std::array<uint8_t, 16> digest{};
  crypto_generichash(digest.data(), digest.size(), reinterpret_cast<const uint8_t *>(blocks.data()),
                     blocks.size() * sizeof(Block), nullptr, 0);
  return hexOf(as_bytes(std::span(digest)));
}

plan::Plan longWavefront() {
  return aheadPlan({{{0, 599}, {0, 2}}, {1, 1}, {{-1, 0}, {0, -1}}, 2});
}

TEST(PinnedTables, OfWavefronts) {
  EXPECT_EQ(digestOf(wavefrontPlan(), {{70, 45}}), "ec76aeaf7e121968cedc013d669c9b01");
  // A task of the wide one ends at its limit of slots, and of the long one at its limit of slices.
  EXPECT_EQ(digestOf(aheadPlan({{{0, 69}, {0, 2099}}, {1, 0}, {{-1, 0}}, 2, 1, 1})),
            "0d00f78c02327e911c3ad7ab3c1163fc");
  EXPECT_EQ(digestOf(longWavefront()), "3bcc8088f0a2d96ca98a7ad6bc516301");
}

TEST(PinnedTables, OfHalfGates) {
  const plan::Plan plan = singleSlotPlan(mixingCircuit(60, 32, 300, 2, 7));
  EXPECT_EQ(digestOf(plan), "934a28c1806c9f600c2e4095dad5cf29");
  EXPECT_EQ(digestOf(plan, {Point()}, {.garbling = garble::Garbling::BeforeInputs}),
            "abc0b2ba1417825c6861ce27ceadadec");
}

TEST(PinnedTables, OfNarrowedBundles) {
  EXPECT_EQ(digestOf(gridPlan({{{0, 40}}, {0}, {}, 0, 300, 4})),
            "48ea3f94ed34f82bcc59717bfe5b721e");
  EXPECT_EQ(digestOf(gridPlan({{{0, 20}}, {0}, {}, 0, 50, 60})),
            "33e6b5d6bbcb27549a3bdb8f4d70cb19");
}

TEST(PinnedTables, OfLargeCircuits) {
  EXPECT_EQ(digestOf(singleSlotPlan(randomCircuit(40, 40, 40, 1700, 2))),
            "e9bb7611759ba03f7cf14825558f33dc");
  EXPECT_EQ(digestOf(singleSlotPlan(randomCircuit(3000, 3000, 9000, 5, 3))),
            "36481361c77ecbfdc13a0c73b7bb28b9");
}

TEST(PinnedTables, OfTiles) {
  EXPECT_EQ(digestOf(wavefrontPlan(), {{70, 45}}, {.tiling = {4}}),
            "9c1254d7fa89b485806f128dbdabcc89");
  EXPECT_EQ(digestOf(longWavefront(), {Point()},
                     {.tiling = {7}, .garbling = garble::Garbling::BeforeInputs}),
            "5eb8b2bb7a7c6143597c19196f06f276");
  EXPECT_EQ(digestOf(gridPlan({{{0, 3}}, {1}, {{-1}}, 2, 1500, 24}), {Point()}, {.tiling = {2}}),
            "9b10aa0264189dee86d8aba79ad2f946");
}

TEST(PinnedTables, OfJobsSideBySide) {
  EXPECT_EQ(digestOf(wavefrontPlan(), {{9, 40}, {0, 0}, {35, 34}, {9, 40}}, {}, 1000),
            "27c60cb0303fcbb3cbf8590e25ad156d");
}

} // namespace
} // namespace wavegate::test
