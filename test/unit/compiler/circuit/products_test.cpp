#include "compiler/circuit/products.h"
#include "test/unit/compiler/circuit/node_values.h"

#include <gtest/gtest.h>

#include <random>

namespace wavegate::circuit {
namespace {

using llvm::APInt;

struct ProductCase {
  unsigned aBits;
  bool aIsSigned;
  unsigned bBits; ///< 0 for a square.
  bool bIsSigned;
  unsigned width;
  int64_t factor = 1;
  bool shallow = false;

  friend std::ostream &operator<<(std::ostream &out, const ProductCase &test) {
    return out << (test.aIsSigned ? "Int " : "UInt ") << test.aBits << " times "
               << (test.bIsSigned ? "Int " : "UInt ") << test.bBits << " times " << test.factor
               << " into " << test.width;
  }
};

class ProductCircuit {
public:
  /// `alter` may replace bits of the factors.
  explicit ProductCircuit(const ProductCase &test,
                          llvm::function_ref<void(Word::Bits &)> alter = {})
      : a_(inputs(test.aBits, test.aIsSigned, alter)),
        b_(test.bBits == 0 ? a_ : inputs(test.bBits, test.bIsSigned, alter)),
        factor_(APInt(64, test.factor, true).sextOrTrunc(test.width)) {
    Sum sum(xag_, test.width);
    addProduct(sum, a_, b_, factor_, test.shallow);
    result_ = sum.finish();
  }

  /// With a word of 64 cases for each input bit.
  [[nodiscard]] bool isRightOn(std::span<const uint64_t> inputs, unsigned cases) const {
    const NodeValues values(xag_, inputs);
    for (unsigned lane = 0; lane < cases; ++lane) {
      const auto numberOf = [&](const Word &word) {
        APInt number(result_.size(), 0);
        for (unsigned k = 0; k < result_.size(); ++k)
          number.setBitVal(k, (values.of(word[k]) >> lane & 1) != 0);
        return number;
      };
      if (numberOf({result_, true}) != numberOf(a_) * numberOf(b_) * factor_)
        return false;
    }
    return true;
  }

  [[nodiscard]] uint32_t ands() const { return andsFor(xag_, result_); }

  /// With an AND for each pair of bits.
  [[nodiscard]] uint32_t andsOfSchoolbook() {
    Sum sum(xag_, result_.size());
    for (size_t i = 0; i < a_.size(); ++i)
      for (size_t j = 0; j < b_.size() && i + j < result_.size(); ++j)
        sum.addBit(xag_.makeAnd(a_[i], b_[j]), i + j, (i + 1 == a_.size()) != (j + 1 == b_.size()));
    return andsFor(xag_, sum.finish());
  }

private:
  static uint32_t andsFor(const Xag &xag, const Word::Bits &outputs) {
    std::vector<uint32_t> marked;
    return liveCircuit(xag, outputs, marked).andCount();
  }

  Word inputs(unsigned count, bool isSigned, llvm::function_ref<void(Word::Bits &)> alter) {
    Word::Bits bits(count);
    std::ranges::generate(bits, [&] { return xag_.addInput(); });
    if (alter)
      alter(bits);
    return {bits, isSigned};
  }

  Xag xag_;
  Word a_;
  Word b_;
  APInt factor_;
  Word::Bits result_;
};

void forEachShape(unsigned mostBits, llvm::function_ref<void(const ProductCase &)> visit) {
  for (unsigned a = 1; a <= mostBits; ++a)
    for (unsigned b = 0; b <= a; ++b)
      for (unsigned signs = 0; signs < (b == 0 ? 2 : 4); ++signs)
        for (unsigned width = 1; width <= a + (b == 0 ? a : b) + 1; ++width)
          visit({a, signs % 2 != 0, b, signs / 2 != 0, width});
}

TEST(Products, AreRightOnAllSmallInputs) {
  forEachShape(5, [](const ProductCase &test) {
    const ProductCircuit circuit(test);
    std::vector<uint64_t> inputs(test.aBits + test.bBits);
    const unsigned count = 1U << inputs.size();
    for (unsigned first = 0; first < count; first += 64) {
      for (size_t bit = 0; bit < inputs.size(); ++bit)
        for (unsigned lane = 0; lane < 64; ++lane)
          inputs[bit] = inputs[bit] >> 1 | uint64_t{(first + lane) >> bit & 1} << 63;
      ASSERT_TRUE(circuit.isRightOn(inputs, std::min(count, 64U))) << test;
    }
  });
}

/// Long runs of one bit reach the extremes, also of the halves that Karatsuba's method takes.
std::vector<uint64_t> drawRuns(size_t count, std::mt19937_64 &random) {
  std::vector<uint64_t> inputs(count);
  uint64_t word = random();
  for (uint64_t &input : inputs) {
    uint64_t flips = random();
    for (const uint64_t lively : {0x5555555555555555, 0x1111111111111111, 0x0101010101010101})
      for (int halving = 0; halving < 2; ++halving)
        flips &= random() | lively;
    input = word ^= flips;
  }
  return inputs;
}

TEST(Products, AgreeWithWideIntegers) {
  std::mt19937_64 random(1);
  const auto below = [&](unsigned limit) -> unsigned { return random() % limit; };
  for (int round = 0; round < 300; ++round) {
    const unsigned a = 1 + below(round % 100 == 0 ? 700 : round % 2 == 0 ? 130 : 50);
    const unsigned b = std::array{0U, a, a + below(4), 1 + below(2 * a)}[below(4)];
    const unsigned full = a + (b == 0 ? a : b);
    const unsigned width = std::array{full, full + below(9), a, 1 + below(full)}[below(4)];
    const ProductCase test{a,
                           below(2) != 0,
                           b,
                           below(2) != 0,
                           width,
                           std::array{1, 1, -1, 8, -6}[below(5)],
                           below(8) == 0};
    const bool isAltered = below(4) == 0;
    const ProductCircuit circuit(test, [&](Word::Bits &bits) {
      for (unsigned k = 0, low = below(3); isAltered && k < bits.size(); ++k)
        if (k < low || below(10) == 0)
          bits[k] = std::array{kFalse, kFalse, kTrue, ~bits.back()}[below(4)];
    });
    ASSERT_TRUE(circuit.isRightOn(drawRuns(a + b, random), 64)) << test;
  }
}

TEST(Products, TakeNoMoreGatesThanTheSchoolbookMethod) {
  forEachShape(9, [](const ProductCase &test) {
    ProductCircuit circuit(test);
    EXPECT_LE(circuit.ands(), circuit.andsOfSchoolbook()) << test;
  });
}

TEST(Products, AreSplitOnlyWhereThatPays) {
  for (const unsigned bits : {16, 20, 22, 24, 31, 48, 64, 100}) {
    for (ProductCase test : std::vector<ProductCase>{{bits, false, bits, false, 2 * bits},
                                                     {bits, true, bits, true, 2 * bits},
                                                     {bits, true, 0, true, 2 * bits},
                                                     {bits, false, bits, false, bits},
                                                     {3 * bits, true, bits, false, 4 * bits}}) {
      const uint32_t chosen = ProductCircuit(test).ands();
      test.shallow = true;
      const uint32_t whole = ProductCircuit(test).ands();
      EXPECT_LE(chosen, whole + whole / 100) << test;
      EXPECT_TRUE(bits < 64 || test.width == bits || chosen < whole) << test;
    }
  }
}

} // namespace
} // namespace wavegate::circuit
