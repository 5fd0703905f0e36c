#include "compiler/circuit/arithmetic.h"
#include "runtime/support/secret.h"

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
    SecretBits inputs;
    auto expected = static_cast<int64_t>(random() % 64) - 32;
    sum.add(Word(llvm::APInt(64, expected, true)), llvm::APInt(width, 1));
    for (unsigned terms = 1 + random() % 3; terms > 0; --terms) {
      Word::Bits bits(1 + random() % width);
      int64_t value = 0;
      for (size_t k = 0; k < bits.size(); ++k) {
        bits[k] = xag.addInput();
        // Long runs of one value are what carries travel through.
        inputs.push_back(random() % 8 == 0 ? 0 : 1);
        value |= int64_t{inputs.back()} << k;
      }
      const bool subtracts = random() % 2 != 0;
      sum.add(Word(bits, false),
              subtracts ? llvm::APInt::getAllOnes(width) : llvm::APInt(width, 1));
      expected += subtracts ? -value : value;
    }
    const Word::Bits result = sum.finish(true);
    SecretBits values = {0};
    const auto valueOf = [&](Literal literal) {
      return values.at(literal.node()) ^ literal.inverted();
    };
    for (uint32_t node = 1, next = 0; node < xag.size(); ++node) {
      const Xag::Node &gate = xag[node];
      values.push_back(!gate.isGate()                ? inputs.at(next++)
                       : gate.kind == Xag::Kind::And ? valueOf(gate.left) & valueOf(gate.right)
                                                     : valueOf(gate.left) ^ valueOf(gate.right));
    }
    for (unsigned k = 0; k < width; ++k)
      ASSERT_EQ(valueOf(result[k]), expected >> k & 1) << "round " << round << ", bit " << k;
  }
}

} // namespace
} // namespace wavegate::circuit
