// Each back end of silent OT, against the known answers and against a plain model.
#include "runtime/device/cuda/gpu.h"
#include "runtime/support/hex.h"
#include "test/unit/garble/gate_model.h"
#include "test/unit/ot/dealt_party.h"
#include "test/unit/ot/memory_link.h"
#include "test/unit/test_data.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include <openssl/sha.h>

#include <fstream>

namespace wavegate::test {
namespace {

using device::cpu::InstructionSet;
using ot::ParameterSet;
using ot::Products;

class SilentBackEnd : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    const std::vector<InstructionSet> usable = device::cpu::usableInstructionSets();
    const auto set = std::ranges::find(usable, name, device::cpu::name);
    if (name.starts_with("cuda")) {
      if (const device::Probe probe = device::cuda::probe(); !probe.usable)
        GTEST_SKIP() << probe.text;
      backEnd = OnGpu{name == "cuda" ? 0U : 2U};
    } else if (set == usable.end()) {
      GTEST_SKIP() << "this processor cannot run the " << name << " kernels";
    } else {
      backEnd = *set;
    }
  }

  const std::string name = GetParam();
  OtBackEnd backEnd;
};

class SilentVectors : public SilentBackEnd {
protected:
  void SetUp() override {
    const auto file = testData("reference/sharing_vectors.json");
    if (!file)
      GTEST_SKIP() << "WAVEGATE_TEST_DATA is not set, so there are no known answers";
    sessions_ = nlohmann::json::parse(std::ifstream(*file)).at("sessions");
    SilentBackEnd::SetUp();
  }

  /// Checks the first iterations of a session, as COTs or as the triples of their products.
  void check(size_t session, size_t iterations, bool hashes) {
    const std::map<std::string, ParameterSet> named = {
        {"toy", {12, 5, 4}}, {"b9", ot::kB9}, {"b10", {2800, 17, 10}}, {"b12", ot::kB12}};
    std::vector<ParameterSet> sets;
    for (const std::string set : sessions_.at(session).at("sets"))
      sets.push_back(named.at(set));
    MemoryLink link;
    ot::Extension sender = dealtParty(link.garbler, true, backEnd, sets);
    ot::Extension receiver = dealtParty(link.evaluator, false, backEnd, sets);
    for (size_t i = 0; i < iterations; ++i) {
      SCOPED_TRACE(i);
      const nlohmann::json &known = sessions_[session].at("iterations").at(i);
      const size_t firstMessage = link.garbler.sent.size();
      if (hashes) {
        EXPECT_EQ(std::to_string(checksumOfTriples(sender, receiver, known.at("cots"))),
                  known.at("checksum").get<std::string>());
      } else {
        EXPECT_EQ(digestOfCots(sender, known.at("cots")), known.at("K_sha256").get<std::string>());
        EXPECT_EQ(digestOfCots(receiver, known.at("cots")),
                  known.at("M_sha256").get<std::string>());
      }
      Message all;
      for (const Message &message : std::span(link.garbler.sent).subspan(firstMessage))
        all.insert(all.end(), message.begin(), message.end());
      EXPECT_EQ(digestOf(all), known.at("message_sha256").get<std::string>());
    }
    EXPECT_TRUE(link.evaluator.sent.empty());
  }

  /// The slower ones of a processor would take minutes under a sanitizer.
  [[nodiscard]] bool isFastest() const {
    return name.starts_with("cuda") ||
           name == device::cpu::name(device::cpu::usableInstructionSets().back());
  }

private:
  static std::string digestOf(std::span<const std::byte> bytes) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char *>(bytes.data()), bytes.size(), digest.data());
    return hexOf(as_bytes(std::span(digest)));
  }

  static std::string digestOfCots(ot::Extension &party, size_t count) {
    const auto cots = std::make_unique_for_overwrite<Block[]>(count);
    party.make({}, {cots.get(), count});
    return digestOf(as_bytes(std::span(cots.get(), count)));
  }

  static uint64_t checksumOfTriples(ot::Extension &sender, ot::Extension &receiver, size_t cots) {
    std::vector<Products> sides[] = {std::vector<Products>(cots / 64),
                                     std::vector<Products>(cots / 64)};
    sender.make(sides[0], {});
    receiver.make(sides[1], {});
    uint64_t sum = 0;
    uint64_t place = 0;
    for (size_t word = 0; word < cots / 64; ++word) {
      for (const unsigned side : {0, 1}) {
        const Products &own = sides[side][word];
        const uint32_t a = own.factors >> 32 * side;
        const uint32_t b = own.factors >> 32 * (1 - side);
        const uint32_t c = (a & b) ^ own.masks ^ own.masks >> 32;
        for (const uint32_t share : {a, b, c})
          sum += ++place * share;
      }
    }
    return sum;
  }

  nlohmann::json sessions_;
};

TEST_P(SilentVectors, OfTheToySet) { check(0, 2, false); }

TEST_P(SilentVectors, OfB9AndAChangeOfSet) {
  if (name == "portable")
    GTEST_SKIP() << "software AES takes too long: the toy set and the model check it";
  for (const bool hashes : {false, true})
    check(1, isFastest() ? 4 : 1, hashes);
}

TEST_P(SilentVectors, OfB12) {
  if (!isFastest())
    GTEST_SKIP() << "only the fastest instruction set runs b12";
  check(2, 1, true);
  if (name == "cuda")
    check(2, 1, false);
}

/// The sender, one block at a time. Its counters run on through all the iterations.
struct ModelSender {
  explicit ModelSender(const std::vector<ParameterSet> &sets) {
    std::vector<Block> base = dealtBase(true, sets[0]);
    for (size_t i = 0; i < sets.size(); ++i) {
      std::vector<Block> columns;
      for (uint32_t tree = 0; tree < sets[i].trees; ++tree)
        for (const Block leaf :
             grow(sets[i].depth, &base[(1 << sets[i].secretBits) + tree * sets[i].depth]))
          columns.push_back(leaf.withColour(0) ^ codeWord(base, 1 << sets[i].secretBits));
      const auto rest = columns.begin() + (i + 1 < sets.size() ? sets[i + 1].baseSize() : 0);
      base.assign(columns.begin(), rest);
      cots.insert(cots.end(), rest, columns.end());
    }
  }

  std::vector<Block> grow(uint32_t depth, const Block *base) {
    const Block root = modelAes(keys.root, {trees, 0});
    std::vector nodes = {root, root ^ keys.offset};
    levels.push_back(root ^ base[0]);
    for (uint32_t level = 1; level < depth; ++level) {
      levels.push_back(base[level]);
      for (size_t j = 0; j < 1U << level; ++j) {
        const Block hash = modelHash(keys.treeSalt, nodes[j], 16 * trees + level);
        nodes.push_back(nodes[j] ^ hash);
        nodes[j] = hash;
        levels.back() ^= hash;
      }
    }
    ++trees;
    return nodes;
  }

  Block codeWord(const std::vector<Block> &base, size_t secretSize) {
    Block sum{};
    for (int half = 0; half < 2; ++half) {
      const auto bytes =
          std::bit_cast<std::array<uint8_t, 16>>(modelAes(keys.matrix, {matrixBlocks++, 0}));
      for (size_t at = 0; at < 15; at += 3)
        sum ^= base[(bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16) % secretSize];
    }
    return sum;
  }

  const ot::SilentKeys keys = dealtKeys(true);
  uint64_t trees = 0;
  uint64_t matrixBlocks = 0;
  std::vector<Block> levels;
  std::vector<Block> cots;
};

// The model shows that no root, tweak, column or COT is used twice, across calls, threads and sets;
// that the secret, the trees and the output share no COT; and that the hash and the ten whole
// indices are there.
TEST_P(SilentBackEnd, FollowsTheModelThroughCallsOfBothKinds) {
  const std::vector sets = {kShallowSet, kDeepSet, kWideSet, kShallowSet, kShallowSet};
  const ModelSender model(sets);
  MemoryLink link;
  ot::Extension sender = dealtParty(link.garbler, true, backEnd, sets);
  ot::Extension receiver = dealtParty(link.evaluator, false, backEnd, sets);
  const auto bit = [&](Block cot, size_t number) {
    return modelHash(model.keys.productSalt, cot, number).colour();
  };
  size_t first = 0;
  size_t ones = 0;
  for (size_t call = 0; first < model.cots.size(); ++call) {
    constexpr size_t kWords[] = {1, 1, 2, 9, 1, 3, 1, 270, 5};
    const size_t count = std::min(64 * kWords[call % 9], model.cots.size() - first);
    if (call % 3 == 2) {
      std::vector<Block> own(count), others(count);
      sender.make({}, own);
      receiver.make({}, others);
      for (size_t i = 0; i < count; ++i) {
        ASSERT_EQ(own[i], model.cots[first + i]) << first + i;
        ASSERT_EQ(others[i], own[i] ^ model.keys.offset.times(others[i].colour())) << first + i;
      }
    } else {
      std::vector<Products> own(count / 64), others(count / 64);
      sender.make(own, {});
      receiver.make(others, {});
      for (size_t i = 0; i < count; ++i) {
        const auto at = [&](uint64_t word) { return word >> i % 64 & 1; };
        const Block cot = model.cots[first + i];
        const Products &a = own[i / 64], &b = others[i / 64];
        ASSERT_EQ(at(a.masks), bit(cot, first + i)) << first + i;
        ASSERT_EQ(at(a.masks ^ a.factors), bit(cot ^ model.keys.offset, first + i)) << first + i;
        ASSERT_EQ(at(a.masks ^ b.masks), at(a.factors & b.factors)) << first + i;
        ones += at(b.factors);
      }
    }
    first += count;
  }
  EXPECT_GT(ones, first / 4);
  Message all;
  for (const Message &message : link.garbler.sent)
    all.insert(all.end(), message.begin(), message.end());
  EXPECT_TRUE(std::ranges::equal(all, as_bytes(std::span(model.levels))));
}

// With a secret of zeros, the choices are the noise alone.
TEST_P(SilentBackEnd, AddsOneBitOfNoiseToEachTreeWhereItsBaseSays) {
  std::vector<Block> base = dealtBase(false, kWideSet);
  std::fill_n(base.begin(), 1 << kWideSet.secretBits, Block{});
  MemoryLink link;
  std::vector<Block> cots(kWideSet.columns());
  dealtParty(link.garbler, true, backEnd, {kWideSet}).make({}, cots);
  extensionOf(link.evaluator, dealtKeys(false), base, backEnd, {kWideSet}).make({}, cots);
  for (uint32_t tree = 0; tree < kWideSet.trees; ++tree) {
    uint32_t hole = 0;
    for (uint32_t level = 0; level < kWideSet.depth; ++level)
      hole |= (1 - base[kWideSet.firstBaseOf(tree) + level].colour()) << level;
    for (uint32_t leaf = 0; leaf < 1U << kWideSet.depth; ++leaf)
      ASSERT_EQ(cots[(tree << kWideSet.depth) + leaf].colour(), leaf == hole);
  }
}

const auto kBackEndNames =
    testing::Values("portable", "aes-ni", "vaes-avx2", "vaes-avx512", "cuda", "cuda-two-tables");
INSTANTIATE_TEST_SUITE_P(Each, SilentBackEnd, kBackEndNames);
INSTANTIATE_TEST_SUITE_P(Each, SilentVectors, kBackEndNames);

TEST(SilentKernels, CountPast32Bits) {
  constexpr uint64_t kFirst = (uint64_t{1} << 35) - 24;
  const ot::SilentKeys keys = dealtKeys(true);
  const std::vector<Block> cots = counterStream(2, 64);
  ModelSender model({kShallowSet});
  for (const InstructionSet set : device::cpu::usableInstructionSets()) {
    const ot::cpu::Kernels &kernels = ot::cpu::kernelsFor(set);
    std::vector<Block> columns(64);
    kernels.encode(keys.matrix, kFirst, cots.data(), 6, cots.data(), columns.data(), 64);
    Products products{};
    kernels.hash(keys.productSalt, nullptr, kFirst, cots.data(), &products, 1);
    model.matrixBlocks = 2 * kFirst;
    for (size_t i = 0; i < 64; ++i) {
      EXPECT_EQ(columns[i], cots[i] ^ model.codeWord(cots, 64));
      EXPECT_EQ(products.masks >> i & 1, modelHash(keys.productSalt, cots[i], kFirst + i).colour());
    }
  }
}

} // namespace
} // namespace wavegate::test
