#include "runtime/garble/cpu/kernels.h"
#include "test/unit/garble/each_instruction_set.h"
#include "test/unit/garble/gate_model.h"
#include "test/unit/test_data.h"

#include <nlohmann/json.hpp>

#include <fstream>

namespace wavegate::test {
namespace {

using Blocks = std::vector<Block>;
using nlohmann::json;

constexpr const char *kVectorFile = "reference/crypto_vectors.json";
constexpr const char *kNoVectors = "the known answers need WAVEGATE_TEST_DATA";

/// Hexadecimal, from byte 0 up.
Block block(const std::string &hex) {
  const auto half = [&](size_t at) {
    return __builtin_bswap64(std::stoull(hex.substr(at, 16), nullptr, 16));
  };
  return {half(0), half(16)};
}

json knownAnswers(const char *name) {
  json answers = json::parse(std::ifstream(*testData(kVectorFile))).at(name);
  EXPECT_FALSE(answers.empty());
  return answers;
}

uint64_t number(const json &value) {
  return value.is_string() ? std::stoull(value.get<std::string>()) : value.get<uint64_t>();
}

class Kernels : public EachInstructionSet {
protected:
  static const garble::cpu::Kernels &kernels() { return garble::cpu::kernelsFor(GetParam()); }

  static GarbledAnd garbleOne(Block salt, Block delta, uint64_t gate, Block a, Block b) {
    GarbledAnd result{};
    kernels().garble(salt, delta, {&a, &b, &result.zero, &result.tg, &result.te, &gate, 0, 1});
    return result;
  }

  static Block evaluateOne(Block salt, uint64_t gate, Block a, Block b, Block tg, Block te) {
    Block out{};
    kernels().evaluate(salt, {&a, &b, &out, &tg, &te, &gate, 0, 1});
    return out;
  }
};

INSTANTIATE_TEST_SUITE_P(Cpu, Kernels, Kernels::all());

TEST(GateModel, EncryptsTheExampleOfFips197) {
  EXPECT_EQ(modelAes(block("000102030405060708090a0b0c0d0e0f"),
                     block("00112233445566778899aabbccddeeff")),
            block("69c4e0d86a7b0430d8cdb78070b4c55a"));
}

TEST_P(Kernels, GiveTheKnownHashes) {
  if (!testData(kVectorFile))
    GTEST_SKIP() << kNoVectors;
  for (const json &known : knownAnswers("multi_instance_hash")) {
    const Block salt = block(known.at("S"));
    const Block label = block(known.at("X"));
    const Block hash = block(known.at("H"));
    const uint64_t tweak = number(known.at("t"));
    EXPECT_EQ(modelHash(salt, label, tweak), hash);
    // With TG = 0 and TE = A, evaluation gives H(A, 2g) ⊕ H(B, 2g + 1).
    const Block a = tweak % 2 == 0 ? label : Block{};
    const Block b = tweak % 2 == 0 ? Block{} : label;
    EXPECT_EQ(evaluateOne(salt, tweak / 2, a, b, {}, a), hash ^ modelHash(salt, {}, tweak ^ 1));
  }
}

TEST_P(Kernels, GiveTheKnownHalfGates) {
  if (!testData(kVectorFile))
    GTEST_SKIP() << kNoVectors;
  for (const json &known : knownAnswers("half_gates")) {
    const auto field = [&](const char *name) { return block(known.at(name)); };
    const uint64_t gate = number(known.at("g"));
    for (const auto garble : {garbleOne, modelGarbleAnd}) {
      const GarbledAnd garbled = garble(field("S"), field("delta"), gate, field("A0"), field("B0"));
      EXPECT_EQ(garbled.tg, field("TG"));
      EXPECT_EQ(garbled.te, field("TE"));
      EXPECT_EQ(garbled.zero, field("C0"));
    }
    for (const json &row : known.at("evaluate"))
      for (const auto evaluate : {evaluateOne, modelEvaluateAnd})
        EXPECT_EQ(evaluate(field("S"), gate, block(row.at("A")), block(row.at("B")), field("TG"),
                           field("TE")),
                  block(row.at("C")));
  }
}

TEST_P(Kernels, GiveTheKnownGatesOfOneRow) {
  if (!testData(kVectorFile))
    GTEST_SKIP() << kNoVectors;
  int onKernels = 0;
  for (const bool bobKnows : {false, true}) {
    for (const json &known : knownAnswers(bobKnows ? "evaluator_known" : "garbler_known")) {
      const auto field = [&](const char *name) { return block(known.at(name)); };
      const uint64_t tweak = number(known.at("t"));
      const Block salt = field("S"), delta = field("delta"), a = field("A0");
      const Block b = bobKnows ? field("B0") : Block{number(known.at("v")), 0};
      const GarbledHalf model = bobKnows ? modelEvaluatorKnows(salt, delta, tweak, a, b)
                                         : modelGarblerKnows(salt, delta, tweak, a, b.colour());
      EXPECT_EQ(model.row, field("T"));
      EXPECT_EQ(model.zero, field("C0"));
      // The kernels give Bob's bits colour 0, and each kind its own tweaks; S makes up for that.
      if (bobKnows && b.colour() != 0)
        continue;
      ++onKernels;
      const uint64_t gate = tweak / 2;
      Block row{}, zero{};
      kernels().garble(salt ^ Block{0, tweak % 2 != bobKnows}, delta,
                       {&a, &b, &zero, &row, &row, &gate, 0, 1, 0,
                        bobKnows ? garble::OpKind::EvaluatorHalf : garble::OpKind::GarblerHalf});
      EXPECT_EQ(row, field("T"));
      EXPECT_EQ(zero, field("C0"));
    }
  }
  EXPECT_GT(onKernels, knownAnswers("garbler_known").size());
}

TEST_P(Kernels, GarbleAndEvaluateAnyCountAsTheModelDoes) {
  for (size_t count = 0; count <= 70; ++count) {
    SCOPED_TRACE(count);
    const Block salt = anyBlock();
    const Block delta = {random() | 1, random()};
    const uint32_t flags = random() % 4;
    const uint64_t offset = random() >> 2;
    // The spare elements at the end must come through unchanged.
    const size_t size = count + 8;
    const Blocks left = anyBlocks(size);
    const Blocks right = anyBlocks(size);
    std::vector<uint64_t> numbers(size);
    Blocks out = anyBlocks(size), tg = anyBlocks(size), te = anyBlocks(size);
    Blocks wantOut = out, wantTg = tg, wantTe = te;
    Blocks a = left, b = right, wantActual = left;
    for (size_t i = 0; i < count; ++i) {
      numbers[i] = random() >> 2;
      const Block zeroA = left[i] ^ delta.times((flags & garble::kInvertLeft) != 0);
      const Block zeroB = right[i] ^ delta.times((flags & garble::kInvertRight) != 0);
      const GarbledAnd want = modelGarbleAnd(salt, delta, numbers[i] + offset, zeroA, zeroB);
      wantOut[i] = want.zero;
      wantTg[i] = want.tg;
      wantTe[i] = want.te;
      const uint64_t bitA = random() % 2, bitB = random() % 2;
      a[i] = zeroA ^ delta.times(bitA);
      b[i] = zeroB ^ delta.times(bitB);
      wantActual[i] = want.zero ^ delta.times(bitA & bitB);
    }

    garble::cpu::AndGates gates = {left.data(),    right.data(), out.data(), tg.data(), te.data(),
                                   numbers.data(), offset,       count,      flags};
    kernels().garble(salt, delta, gates);
    ASSERT_EQ(tg, wantTg);
    ASSERT_EQ(te, wantTe);
    ASSERT_EQ(out, wantOut);

    gates.left = gates.out = a.data();
    gates.right = b.data();
    kernels().evaluate(salt, gates);
    ASSERT_EQ(a, wantActual);
  }
}

} // namespace
} // namespace wavegate::test
