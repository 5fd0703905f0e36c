// Circuits for depth, against the machine's own arithmetic or the circuit that they came from.
#include "compiler/circuit/lookahead.h"
#include "compiler/circuit/products.h"
#include "compiler/circuit/rewrite.h"
#include "compiler/circuit/speculation.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace wavegate::circuit {
namespace {

/// Bit k of each number is the input or the output k.
uint64_t run(const plan::Circuit &circuit, uint64_t inputs) {
  std::vector<bool> values = {false};
  for (uint32_t k = 0; k < circuit.inputCount; ++k)
    values.push_back((inputs >> k & 1) != 0);
  const auto of = [&](Literal literal) { return values[literal.node()] != literal.inverted(); };
  for (const plan::Gate &gate : circuit.gates)
    values.push_back(gate.kind == plan::GateKind::And ? of(gate.left) && of(gate.right)
                                                      : of(gate.left) != of(gate.right));
  uint64_t outputs = 0;
  for (size_t k = 0; k < circuit.outputs.size(); ++k)
    outputs |= uint64_t{of(circuit.outputs[k])} << k;
  return outputs;
}

Word addInputs(Xag &xag, unsigned count, bool isSigned = false) {
  Word::Bits bits(count);
  std::ranges::generate(bits, [&] { return xag.addInput(); });
  return {bits, isSigned};
}

plan::Circuit circuitOf(const Xag &xag, std::span<const Literal> outputs) {
  std::vector<uint32_t> marked;
  return liveCircuit(xag, outputs, marked);
}

plan::Circuit within(const plan::Circuit &circuit, uint32_t depth) {
  const std::vector origins(circuit.firstGateNode(), plan::Origins::ofSecret(std::nullopt));
  std::vector<uint32_t> marked;
  return Lookahead(circuit, origins).within(depth, marked);
}

/// All pairs of narrow numbers. Wide ones are mostly equal or inverse, as long carries need.
template <typename Expected>
void expectOnPairs(const plan::Circuit &circuit, Expected expected) {
  const unsigned width = circuit.inputCount / 2;
  const uint64_t mask = (uint64_t{1} << width) - 1;
  std::mt19937 random(width);
  for (uint64_t row = 0; row < (width <= 5 ? 1U << 2 * width : 200); ++row) {
    const uint64_t a = (width <= 5 ? row : random()) & mask;
    const uint64_t oneFlip = 1U << random() % width;
    const uint64_t flips = oneFlip | 1U << random() % width;
    const uint64_t b = (width <= 5 ? row >> width : a ^ flips ^ -(row & 1)) & mask;
    ASSERT_EQ(run(circuit, a | b << width), expected(a, b)) << a << " and " << b;
  }
}

TEST(Lookahead, AddsAndComparesInTheFewestLevels) {
  for (unsigned width = 1; width <= 32; ++width) {
    Xag xag;
    const Word a = addInputs(xag, width);
    const Word b = addInputs(xag, width);
    Sum sum(xag, width + 1);
    sum.add(a, llvm::APInt(width + 1, 1));
    sum.add(b, llvm::APInt(width + 1, 1));
    const plan::Circuit adder = within(circuitOf(xag, sum.finish()), 0);
    const plan::Circuit less = within(circuitOf(xag, std::array{isLess(xag, a, b)}), 0);
    expectOnPairs(adder, std::plus<uint64_t>());
    expectOnPairs(less, [](uint64_t x, uint64_t y) { return x < y ? 1U : 0U; });
    // A carry has degree width + 1, and each level at most doubles the degree.
    EXPECT_EQ(adder.andDepth(), std::bit_width(width));
    EXPECT_EQ(less.andDepth(), std::bit_width(width));
  }
}

TEST(Lookahead, SpendsOneAndOnEachLevelOfAComparison) {
  Xag xag;
  const Word a = addInputs(xag, 31);
  const plan::Circuit ripple = circuitOf(xag, std::array{isLess(xag, a, addInputs(xag, 31))});
  for (uint32_t depth = 5; depth <= 31; ++depth) {
    EXPECT_EQ(within(ripple, depth).andDepth(), depth);
    EXPECT_EQ(within(ripple, depth).andCount(), 31 + (31 - depth));
  }
}

TEST(Lookahead, MultipliesInLogarithmicDepth) {
  for (const auto &[width, depth] : {std::pair(4U, 5U), {16, 10}, {32, 12}}) {
    Xag xag;
    Levels levels(xag);
    Sum sum(xag, 2 * width);
    const Word a = addInputs(xag, width);
    addProduct(sum, a, addInputs(xag, width), llvm::APInt(2 * width, 1), true);
    const plan::Circuit product = within(circuitOf(xag, sum.finishByArrival(levels)), 0);
    expectOnPairs(product, std::multiplies<uint64_t>());
    EXPECT_LE(product.andDepth(), depth);
  }
}

/// Most operands are recent, so that there are long chains.
plan::Circuit randomCircuit(std::mt19937 &random) {
  Xag xag;
  std::vector<Literal> signals;
  std::generate_n(std::back_inserter(signals), 7, [&] { return xag.addInput(); });
  const auto pick = [&](size_t recent) {
    const Literal signal = signals.rbegin()[random() % std::min(recent, signals.size())];
    return signal.invertedIf(random() % 2 != 0);
  };
  for (unsigned gates = 5 + random() % 100; gates > 0; --gates) {
    const std::array operands = {pick(2), pick(random() % 2 != 0 ? 4 : 1000), pick(1000)};
    const auto [a, b, c] = operands;
    const std::array results = {xag.makeXor(a, b), xag.makeAnd(a, b), xag.makeChoice(c, a, b),
                                xag.makeMajority(c, b, a)};
    signals.push_back(results[random() % results.size()]);
  }
  return circuitOf(xag, std::array{pick(1), pick(5), pick(20), pick(1000)});
}

void expectSameFunction(const plan::Circuit &a, const plan::Circuit &b) {
  for (uint64_t row = 0; row < 1U << a.inputCount; ++row)
    ASSERT_EQ(run(a, row), run(b, row));
}

TEST(Lookahead, KeepsAnyFunctionAndMeetsItsDepth) {
  std::mt19937 random(1);
  const std::array kinds = {plan::Origins::ofPublic(), plan::Origins::ofSecret(plan::Party::Alice),
                            plan::Origins::ofSecret(plan::Party::Bob),
                            plan::Origins::ofSecret(std::nullopt)};
  int shortened = 0;
  for (int round = 0; round < 300; ++round) {
    const plan::Circuit circuit = randomCircuit(random);
    std::vector<plan::Origins> origins(circuit.firstGateNode());
    for (plan::Origins &input : llvm::drop_begin(origins))
      input = kinds[random() % kinds.size()];
    const Lookahead lookahead(circuit, origins);
    const uint32_t depth = lookahead.leastDepth() + random() % 3;
    std::vector<uint32_t> marked;
    const plan::Circuit shallow = lookahead.within(depth, marked);
    expectSameFunction(shallow, circuit);
    EXPECT_LE(depthOnShares(shallow, origins), std::min(depth, depthOnShares(circuit, origins)));
    shortened += shallow != circuit;
  }
  EXPECT_GT(shortened, 100);
}

TEST(Rewriting, SavesGatesWithinADepth) {
  std::mt19937 random(2);
  int saved = 0;
  int heldBack = 0;
  for (int round = 0; round < 200; ++round) {
    const plan::Circuit circuit = within(randomCircuit(random), 0);
    std::vector<uint32_t> none;
    const plan::Circuit smaller = rewrite(circuit, none, none, circuit.andDepth());
    expectSameFunction(smaller, circuit);
    EXPECT_LE(smaller.andDepth(), circuit.andDepth());
    saved += smaller.andCount() < circuit.andCount();
    heldBack += rewrite(circuit, none, none).andDepth() > circuit.andDepth();
  }
  EXPECT_GT(saved, 10);
  EXPECT_GT(heldBack, 10);
}

TEST(Speculation, AddsTheArmsThatAreChosen) {
  for (unsigned most = 0; most <= kMaxOpenings; ++most) {
    Xag xag;
    Levels levels(xag);
    const Word a = addInputs(xag, 3, true);
    const Word b = addInputs(xag, 3);
    const Word c = addInputs(xag, 3, true);
    const Literal less = isLess(xag, a, b);
    const Chosen least = chooseOpenly(xag, less, {a}, {b}, 4);
    const Chosen greatest = chooseOpenly(xag, ~less, {a}, {b}, 4);
    const Chosen low = chooseOpenly(xag, xag.addInput(), greatest, {c}, 4).wrapped(2, false);
    unsigned openings = most;
    const Chosen sum = addUp(xag, levels,
                             {{least, llvm::APInt(7, 3)},
                              {greatest, llvm::APInt(7, -1, true)},
                              {low, llvm::APInt(7, 1)}},
                             openings);
    EXPECT_EQ(openings, most);
    const plan::Circuit circuit = circuitOf(xag, sum.word.slice(0, 7));
    for (int64_t row = 0; row < 1 << 10; ++row) {
      const auto [x, y] = std::minmax({llvm::SignExtend64<3>(row), row >> 3 & 7});
      const int64_t chosen = row >> 9 != 0 ? y : llvm::SignExtend64<3>(row >> 6);
      ASSERT_EQ(llvm::SignExtend64<7>(run(circuit, row)), 3 * x - y + (chosen & 3)) << row;
    }
  }
}

} // namespace
} // namespace wavegate::circuit
