#include "runtime/crypto/delta.h"
#include "runtime/crypto/random.h"
#include "test/unit/crypto/blocks.h"
#include "test/unit/garble/gate_model.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace wavegate::crypto {
namespace {

using test::bitOf;
using test::distinct;

TEST(Random, LabelsAreDistinctAndEveryBitVaries) {
  const SecretVector<Block> labels = randomLabels(4000);
  EXPECT_EQ(distinct(labels), 4000U);
  for (size_t bit = 0; bit < 128; ++bit) {
    const auto ones =
        std::count_if(labels.begin(), labels.end(), [&](Block label) { return bitOf(label, bit); });
    EXPECT_NEAR(ones, 2000, 300) << "bit " << bit; // Over nine standard deviations.
  }
  EXPECT_NE(randomBlock(), randomBlock());
}

static_assert(!std::is_copy_constructible_v<Delta> && !std::is_copy_assignable_v<Delta> &&
              !std::equality_comparable<Delta>);

TEST(Delta, IsFreshAndOdd) {
  std::vector<Block> drawn;
  for (int i = 0; i < 64; ++i) {
    drawn.push_back(Delta().exposeToGarble());
    EXPECT_EQ(drawn.back().colour(), 1);
  }
  EXPECT_EQ(distinct(drawn), drawn.size());
}

TEST(Delta, DecodesOnlyTheTwoLabelsOfAWire) {
  const auto delta = Delta(Delta::Stored{{0x31, 0x50}});
  for (const Block zero : {Block{0x600, 0x7}, Block{0x601, 0x7}}) {
    EXPECT_EQ(delta.encode(zero, 0), zero);
    EXPECT_EQ(delta.encode(zero, 1), (Block{zero.low ^ 0x31, 0x57}));
    for (const uint8_t bit : {0, 1}) {
      const Block label = delta.encode(zero, bit);
      EXPECT_EQ(delta.decode(zero, label), bit);
      for (int shift = 0; shift < 64; ++shift) {
        EXPECT_FALSE(delta.decode(zero, label ^ Block{uint64_t{1} << shift, 0}));
        EXPECT_FALSE(delta.decode(zero, label ^ Block{0, uint64_t{1} << shift}));
      }
    }
  }
}

} // namespace
} // namespace wavegate::crypto
