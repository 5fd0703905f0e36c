#include "compiler/circuit/arithmetic.h"
#include "test/unit/compiler/circuit/node_values.h"

#include <gtest/gtest.h>

#include <random>

namespace wavegate::circuit {
namespace {

TEST(Sum, GivesTheSameWithLookahead) {
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const unsigned width = 1 + random() % 20;
    Xag xag;
    Sum sum(xag, width);
    std::vector<uint64_t> inputs;
    auto expected = static_cast<int64_t>(random() % 64) - 32;
    sum.add(Word(llvm::APInt(64, expected, true)), llvm::APInt(width, 1));
    for (unsigned terms = 1 + random() % 3; terms > 0; --terms) {
      Word::Bits bits(1 + random() % width);
      int64_t value = 0;
      for (size_t k = 0; k < bits.size(); ++k) {
        bits[k] = xag.addInput();
        // Long runs of one value are what carries travel through.
        inputs.push_back(random() % 8 == 0 ? 0 : 1);
        value |= inputs.back() << k;
      }
      const bool subtracts = random() % 2 != 0;
      sum.add(Word(bits, false),
              subtracts ? llvm::APInt::getAllOnes(width) : llvm::APInt(width, 1));
      expected += subtracts ? -value : value;
    }
    const Word::Bits result = sum.finish(true);
    const NodeValues values(xag, inputs);
    for (unsigned k = 0; k < width; ++k)
      ASSERT_EQ(values.of(result[k]) & 1, expected >> k & 1) << "round " << round << ", bit " << k;
  }
}

} // namespace
} // namespace wavegate::circuit
